import type { Database } from 'better-sqlite3'
import type { Ownership } from '@core/api/types'
import type { Store } from '@core/store/port'
import { transact } from '@core/store/transact'
import { enqueueEvents, EVENT_RUNS_AHEAD, roomForEvents } from '@core/tasks/triggers/events'
import type { Clock } from '@core/util/clock'
import { plural } from '@core/util/format'
import type { Logger } from '../base/context'
import { sql } from '../sqlite/statements'
import { getRow } from '../sqlite/store'
import {
  admit,
  forgetTask,
  markStarted,
  nextArrivals,
  tasksWithWaiting,
  waitingOf,
  type Admission,
  type Offer,
} from './inbox'

interface DispatchContext {
  db(): Database
  /** The one that owns the profile. */
  store: Store
  clock: Clock
  log: Pick<Logger, 'warn'>
  wake(): void
}

interface Dispatcher {
  /** Saves an event, and makes a run of it at once if its task has room. */
  offer(offer: Offer): Admission
  /** Returns whether to call it again soon: events wait, and runs are making room for them. */
  dispatchAll(): boolean
  /** Resolves when no dispatch is under way. */
  settled(): Promise<void>
}

const profileOf = (db: Database): Pick<Ownership, 'rev' | 'state'> =>
  sql(db, 'SELECT rev, state FROM profile').get() as Ownership

export function createDispatcher(
  context: DispatchContext,
  onError: (error: unknown) => void,
): Dispatcher {
  const { db, clock } = context
  const underWay = new Map<string, Promise<void>>()
  /** The tasks that may have more to dispatch than when their dispatch began. */
  const stale = new Set<string>()
  let lastRev = -1

  async function drain(taskId: string): Promise<void> {
    while (stale.delete(taskId)) await dispatch(context, taskId).catch(onError)
    underWay.delete(taskId)
  }

  function dispatchSoon(taskId: string): void {
    stale.add(taskId)
    if (!underWay.has(taskId)) underWay.set(taskId, drain(taskId))
  }

  function offer(given: Offer): Admission {
    const archive = db()
    const admission = admit(archive, given, clock.now())
    // The write waited for a restore, and went to the file that was replaced.
    if (db() !== archive) return offer(given)
    if (admission.status === 'accepted') dispatchSoon(given.task.id)
    return admission
  }

  return {
    offer,
    dispatchAll() {
      const taskIds = tasksWithWaiting(db())
      if (taskIds.length === 0) return false
      taskIds.forEach(dispatchSoon)
      const before = lastRev
      lastRev = profileOf(db()).rev
      return lastRev !== before
    },
    settled: async () => void (await Promise.all(underWay.values())),
  }
}

/** Turns a task's oldest waiting events into runs, as far as it has room for them. */
export async function dispatch(context: DispatchContext, taskId: string): Promise<void> {
  const { db, store, clock } = context
  // The archive is asked first, so that events which have to wait keep no page open in the tray.
  const task = getRow(db(), 'tasks', taskId)?.value
  const progress = getRow(db(), 'progress', taskId)?.value
  const room = task ? roomForEvents(task, progress, clock.now()) : EVENT_RUNS_AHEAD
  const arrivals = nextArrivals(db(), taskId, room)
  if (arrivals.length === 0) return

  const count = await transact(store, (tx) => enqueueEvents(tx, taskId, arrivals, clock.now()))
  if (count === undefined) {
    // A store that is being loaded also lacks the task, so both must agree that it is gone.
    if (task || profileOf(db()).state !== 'current') return
    const dropped = plural(waitingOf(db(), taskId).count, 'waiting event')
    context.log.warn(`The task ${taskId} was deleted, and with it ${dropped}.`)
    return forgetTask(db(), taskId)
  }
  if (count === 0) return
  context.wake()
  markStarted(
    db(),
    arrivals.slice(0, count).map(({ event }) => event.id),
  )
}
