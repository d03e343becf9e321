import type { Database } from 'better-sqlite3'
import type { Store } from '@core/store/port'
import { transact } from '@core/store/transact'
import { enqueueEvents, EVENT_RUNS_AHEAD, roomForEvents } from '@core/tasks/triggers/events'
import type { Clock } from '@core/util/clock'
import { plural } from '@core/util/format'
import type { Logger } from '../base/context'
import { getRow } from '../sqlite/store'
import { forgetTask, markStarted, nextArrivals, waitingOf } from './inbox'

export interface DispatchContext {
  db(): Database
  /** The one that owns the profile. */
  store: Store
  clock: Clock
  log: Pick<Logger, 'warn'>
  wake(): void
  isArchiveWhole(): boolean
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
    if (task || !context.isArchiveWhole()) return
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
