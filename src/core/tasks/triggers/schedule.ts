import { endFromOutside } from '../../runs/finish'
import { enqueue, skip, type Occurrence } from '../../runs/queue'
import { describeClockSchedule } from '../../schedule/describe'
import { dueBetween, nextOccurrence } from '../../schedule/next'
import type { Task } from '../../schema'
import type { Transaction } from '../../store/transact'
import type { Trigger } from './trigger'

const MISSED_AFTER_MS = 60_000
const MAX_CAUGHT_UP = 10

/** Starts a task at its scheduled times, and applies its catch-up policy to those that were missed. */
export const scheduleTrigger: Trigger = {
  describe: describeClockSchedule,
  clock: { nextDueAt: nextOccurrence, onDue: catchUp },
}

/** Keyed by task and due time, so that an occurrence can exist only once. */
const occurrence = (task: Task, dueAt: number, count = 1): Occurrence => ({
  id: `${task.id}-${dueAt.toString(36)}`,
  trigger: 'schedule',
  dueAt,
  count,
})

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
