import { endFromOutside } from '../../runs/finish'
import { enqueue, newTaskRun, putRun, skip, type Occurrence } from '../../runs/queue'
import { describeClockSchedule } from '../../schedule/describe'
import { dueBetween, nextOccurrence } from '../../schedule/next'
import type { Task } from '../../schema'
import type { Transaction } from '../../store/transact'
import { wasMissed } from '../../util/clock'
import type { Trigger } from './trigger'

/** A due time that is found this late had no runner. */
const NO_RUNNER_MS = 5_000
const MAX_CAUGHT_UP = 10

/** Starts a task at its scheduled times, and applies its catch-up policy to those that were missed. */
export const scheduleTrigger: Trigger = {
  describe: describeClockSchedule,
  clock: { nextDueAt: nextOccurrence, onDue: catchUp },
}

/**
 * Keyed by task and due time, so that an occurrence can exist only once. The exception is a row from
 * the future: a clock that was ahead used the due time up, and it is due again under a new id.
 */
async function occurrence(
  tx: Transaction,
  task: Task,
  dueAt: number,
  count: number,
  now: number,
): Promise<Occurrence> {
  const key = `${task.id}-${dueAt.toString(36)}`
  for (let again = 0; ; again++) {
    const id = again === 0 ? key : `${key}-${again}`
    const earlier = await tx.get('runs', id)
    if (!earlier || !wasMissed(now, earlier.createdAt))
      return { id, trigger: 'schedule', dueAt, count }
  }
}

/** Records overdue times as skipped, before an edit moves the cursor past them. */
export async function skipOverdue(
  tx: Transaction,
  task: Task,
  reason: string,
  now: number,
): Promise<void> {
  const first = (await tx.get('progress', task.id))?.nextDueAt ?? Infinity
  if (first > now) return
  const { count } = dueBetween(task, first, now, 1)
  await skip(tx, task, await occurrence(tx, task, first, count, now), reason, now)
}

async function catchUp(tx: Transaction, task: Task, first: number, now: number): Promise<void> {
  const keep = task.catchUp === 'all' ? MAX_CAUGHT_UP : 1
  const { count, newest } = dueBetween(task, first, now, keep)
  const wanted = newest.filter((dueAt) => task.catchUp !== 'skip' || !wasMissed(dueAt, now))
  const each = task.catchUp === 'latest' ? count : 1
  const dropped = count - wanted.length * each
  if (dropped > 0) {
    const policy =
      task.catchUp === 'all' ? `only the newest ${keep} are made up` : 'this task does not catch up'
    await skip(
      tx,
      task,
      await occurrence(tx, task, first, dropped, now),
      `Missed, and ${policy}.`,
      now,
    )
  }

  const occurrences = await Promise.all(
    wanted.map((dueAt) => occurrence(tx, task, dueAt, each, now)),
  )
  const room = now - first > NO_RUNNER_MS ? await roomBehindInterrupted(tx, task, keep) : 0
  // Overlap does not apply to these: the unfinished run was not running when they were due.
  const caughtUp = occurrences.splice(Math.max(0, occurrences.length - room))
  await enqueue(tx, task, occurrences, now)
  for (const late of caughtUp)
    if (!(await tx.get('runs', late.id))) await putRun(tx, newTaskRun(task, late, now), now)
}

/** How many runs may queue behind one that a stop or a sleep cut off. They cannot pile up. */
async function roomBehindInterrupted(tx: Transaction, task: Task, keep: number): Promise<number> {
  const open = (await tx.get('progress', task.id))?.open ?? []
  if (open.length === 0 || open.some(({ status }) => status === 'waiting')) return 0
  return Math.max(0, keep + 1 - open.length)
}

/** Fails a run that is still waiting for the network when the next due time comes. */
export async function failOfflineRun(tx: Transaction, taskId: string, now: number): Promise<void> {
  const progress = await tx.get('progress', taskId)
  if (!progress || (progress.nextDueAt ?? Infinity) > now) return
  const [head] = progress.open
  const run = head?.status === 'queued' ? await tx.get('runs', head.runId) : undefined
  const retry = run?.retries.at(-1)
  if (!run || !retry?.offline || run.backoffMs === 0) return
  const error = { message: `Still offline at the next due time. ${retry.reason}` }
  const alreadyReported = progress.lastRun?.status === 'failed'
  await endFromOutside(
    tx,
    run,
    { status: 'failed', error, countsTowardPause: false, alreadyReported },
    now,
  )
}
