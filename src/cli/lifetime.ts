import { once } from 'node:events'
import cron from 'node-cron'

const FIRST_HOUSEKEEPING_MS = 30_000

/** A tick that is missed, as in sleep, needs no warning: the next one does its work. */
export const QUIET = { suppressMissedWarning: true }

export const stopSignal = (): Promise<unknown> =>
  Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => once(process, name)))

/** Soon after starting, and nightly. Returns a function that stops it. */
export function scheduleHousekeeping(housekeep: () => Promise<void>): () => Promise<void> {
  const nightly = cron.schedule('30 3 * * *', housekeep, QUIET)
  const first = setTimeout(housekeep, FIRST_HOUSEKEEPING_MS)
  return async () => {
    clearTimeout(first)
    await nightly.destroy()
  }
}
