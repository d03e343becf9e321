import type { Task } from '../../schema'
import { endFromOutside } from '../../runs/finish'
import { dueBetween } from '../../schedule/next'
import type { Transaction } from '../../store/transact'
import { withCursor } from '../progress'
import { enqueue, skip, type Occurrence } from '../../runs/queue'

const MISSED_AFTER_MS = 60_000
const MAX_CAUGHT_UP = 10

/** Keyed by task and due time, so that an occurrence can exist only once. */
const occurrence = (task: Task, dueAt: number, count = 1): Occurrence => ({
  id: `${task.id}-${dueAt.toString(36)}`,
  trigger: 'schedule',
  dueAt,
  count,
})

/** Turns a task's due times up to `now` into runs, and moves its cursor on in the same commit. */
export async function enqueueDueRuns(tx: Transaction, taskId: string, now: number): Promise<void> {
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  if (!progress || progress.nextDueAt === null) return
  if (!task) return tx.delete('progress', taskId)

  if (progress.nextDueAt <= now) {
    await catchUp(tx, task, progress.nextDueAt, now)
  } else if (progress.cursorSetAt <= now) {
    // Not due, and the clock has not moved back: another runner was here first.
    return
  }
  tx.put('progress', withCursor(task, (await tx.get('progress', taskId)) ?? progress, now))
}

/** Accounts for due times that no runner has taken up, before an edit moves the cursor past them. */
export async function skipOverdue(
  tx: Transaction,
  task: Task,
  reason: string,
  now: number,
): Promise<void> {
  const first = (await tx.get('progress', task.id))?.nextDueAt ?? Infinity
  if (first > now) return
  const { count } = dueBetween(task, first, now, 1)
  await skip(tx, task, occurrence(task, first, count), reason, now)
}

async function catchUp(tx: Transaction, task: Task, first: number, now: number): Promise<void> {
  const keep = task.catchUp === 'all' ? MAX_CAUGHT_UP : 1
  const { count, newest } = dueBetween(task, first, now, keep)
  if (task.catchUp === 'latest')
    return enqueue(
      tx,
      task,
      newest.map((dueAt) => occurrence(task, dueAt, count)),
      now,
    )

  const wanted = newest.filter((dueAt) => task.catchUp === 'all' || now - dueAt <= MISSED_AFTER_MS)
  if (count > wanted.length) {
    const policy =
      task.catchUp === 'all' ? `only the newest ${keep} are made up` : 'this task does not catch up'
    await skip(
      tx,
      task,
      occurrence(task, first, count - wanted.length),
      `Missed, and ${policy}.`,
      now,
    )
  }
  await enqueue(
    tx,
    task,
    wanted.map((dueAt) => occurrence(task, dueAt)),
    now,
  )
}

/** A run that is waiting for the network makes way for the next due time. */
export async function failOfflineRun(tx: Transaction, taskId: string, now: number): Promise<void> {
  const progress = await tx.get('progress', taskId)
  if (!progress || (progress.nextDueAt ?? Infinity) > now) return
  const [head] = progress.open
  const run = head?.status === 'queued' ? await tx.get('runs', head.runId) : undefined
  const retry = run?.retries.at(-1)
  if (!run || !retry?.offline || run.backoffMs === 0) return
  const error = { message: `Still offline at the next due time. ${retry.reason}` }
  const repeated = progress.lastRun?.status === 'failed'
  await endFromOutside(tx, run, { status: 'failed', error, excused: true, repeated }, now)
}
