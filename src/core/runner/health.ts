import { isReady } from '../runs/claim'
import { queries } from '../store/queries'
import { isPaused, readSettings } from '../store/settings'
import { list, transact, type AppContext } from '../store/transact'
import { wasMissed } from '../util/clock'
import { messageOf } from '../util/errors'
import { readQueue } from './due-work'

/** Why tasks cannot be relied on to run, as far as the store shows. Undefined when all is well. */
export async function healthProblem({ store, clock }: AppContext): Promise<string | undefined> {
  try {
    // Reading alone would not notice a full disk.
    await transact(store, (tx) => tx.put('counters', { id: 'health-checked', count: clock.now() }))
    const [settings, [next], { leases, runs }] = await Promise.all([
      readSettings(store),
      list(store, queries.progressByDueTime({ limit: 1 })),
      readQueue(store),
    ])
    const now = clock.now()
    // Its pings would hide that the other computer has stopped.
    if (settings.moved) return 'The profile has moved to another computer.'
    if (isPaused(settings, now)) return undefined
    if (wasMissed(next?.nextDueAt ?? now, now))
      return 'A task is overdue, and nothing has started it.'
    const isStalled =
      leases.length === 0 &&
      runs.some((run) => isReady(run, now) && wasMissed(run.readyAt ?? now, now))
    return isStalled ? 'A run is queued, and nothing has started it.' : undefined
  } catch (error) {
    return `The profile cannot be written: ${messageOf(error)}`
  }
}
