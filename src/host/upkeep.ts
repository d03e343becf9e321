import cron from 'node-cron'
import { startHousekeeping, type HousekeepingOptions } from '@core/runner/housekeeping'
import { systemClock as clock } from '@core/util/clock'
import type { Host } from './host'
import { startHeartbeat, type IsTicking } from './webhooks/heartbeat'

type Options = Pick<HousekeepingOptions, 'retains' | 'onError'> & { isTicking: IsTicking }

/** The work of a long-lived host beside its tasks: housekeeping and the heartbeat. Returns a function that stops it. */
export function startUpkeep(host: Host, { isTicking, ...options }: Options): () => Promise<void> {
  const { store, context } = host
  const housekeeping = startHousekeeping({
    store,
    clock,
    backUp: host.housekeep,
    onNote: context.log.warn,
    ...options,
  })
  // A nightly pass also applies a shorter retention that was set since the last one. node-cron walks
  // each missed time after a sleep and waits after the clock goes back, so nothing relies on it.
  const nightly = cron.schedule('30 3 * * *', housekeeping.runAll, { suppressMissedWarning: true })
  const stopHeartbeat = startHeartbeat(context, isTicking)
  return async () => {
    stopHeartbeat()
    housekeeping.stop()
    await nightly.destroy()
  }
}
