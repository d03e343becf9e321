import { addNotice } from '../delivery/channels/notification'
import { deliver } from '../delivery/sessions'
import { plainLine } from '../reply/plain'
import { allowsTime } from '../schedule/series'
import type { Progress, Run, RunError, Step, Task } from '../schema'
import { isOpen } from '../store/tables'
import type { Transaction } from '../store/transact'
import { isEnabled } from '../tasks/progress'
import { newId } from '../util/ids'
import { oneLine } from '../util/text'
import { carryOver } from './carryover'
import { dropLease } from './lease'
import { enqueue, putRun, withRecent } from './queue'
import { finishedCalls, flagsOf, repliesIn } from './report'

const FAILURES_TO_PAUSE = 5

export interface Ending {
  status: 'done' | 'quiet' | 'failed' | 'cancelled'
  reply?: string
  error?: RunError
  notes?: string[]
  /** Not the task's fault, so no reason to pause it: the network was down, or the day's budget out. */
  excused?: boolean
  /** The user has been told of this cause already. */
  repeated?: boolean
}

/** Ends a run. One commit holds its messages, its task's status, what follows it, and the free slot. */
export async function endRun(
  tx: Transaction,
  open: Run,
  steps: Step[],
  ending: Ending,
  now: number,
): Promise<Run> {
  const task =
    open.taskId === null || open.rehearsal ? undefined : await tx.get('tasks', open.taskId)
  let run = settled(open, steps, ending, now)
  const askedFor = run.trigger === 'manual' || run.retried
  const news = (run.status === 'done' || run.status === 'failed') && (askedFor || !ending.repeated)
  if (run.trigger === 'chat' || (task && news)) run = await deliver(tx, run, task, steps, now)
  if (task && news) {
    run.unread = true
    if (task.webhook) run.webhook = { state: 'pending', attempts: 0, nextAt: now }
  }
  await dropLease(tx, open)
  await putRun(tx, run, now)
  if (!task) return run

  const before = await tx.get('progress', task.id)
  if (!before) return run
  const reportedChange = await carryOver(tx, run, steps, before)
  const progress = progressAfter(before, run, ending)
  const stop = reportedChange && task.watch?.stopAfterReport
  tx.put('progress', stop ? { ...progress, finished: true, nextDueAt: null } : progress)
  if (news) tell(tx, task, run, progress.pausedByFailures && !before.pausedByFailures, now)
  if (run.status === 'done') await triggerFollowers(tx, run, now)
  return run
}

/** Ends a run from outside its runner, which loses its lease and so can write no more. */
export async function endFromOutside(
  tx: Transaction,
  run: Run,
  ending: Ending,
  now: number,
): Promise<Run> {
  return endRun(
    tx,
    run,
    await tx.scan({ table: 'steps', index: 'run', prefix: [run.id] }),
    ending,
    now,
  )
}

export async function cancelOpenRun(
  tx: Transaction,
  runId: string,
  message: string,
  now: number,
): Promise<Run | undefined> {
  const run = await tx.get('runs', runId)
  if (!run || !isOpen(run.status)) return run
  return endFromOutside(tx, run, { status: 'cancelled', error: { message } }, now)
}

function settled(run: Run, steps: Step[], ending: Ending, now: number): Run {
  const answered = ending.status === 'done' || ending.status === 'quiet'
  const flags = answered ? flagsOf(steps) : []
  const notes = [
    ...run.notes,
    ...repliesIn(steps).flatMap((reply) => reply.notes),
    ...(ending.notes ?? []),
  ]
  const needed = finishedCalls(steps).flatMap(({ neededGrant }) => neededGrant ?? [])
  return {
    ...run,
    // Trouble must be seen, whatever the model thinks of it.
    status: flags.length > 0 ? 'done' : ending.status,
    reply: ending.reply ?? '',
    error: ending.error ?? null,
    flags,
    notes: [...new Set(notes)],
    finishedAt: now,
    readyAt: null,
    leaseId: null,
    waiting: null,
    ...(run.rehearsal && { neededGrants: [...new Set(needed)] }),
  }
}

export function previewOf(run: Run): string {
  return oneLine(run.error?.message ?? plainLine(run.reply.slice(0, 4_000)), 200)
}

function progressAfter(before: Progress, run: Run, ending: Ending): Progress {
  const { id: runId, status } = run
  const at = run.startedAt ?? run.dueAt
  const preview = status === 'quiet' ? (before.lastRun?.preview ?? '') : previewOf(run)
  const progress = { ...withRecent(before, run), lastRun: { runId, status, at, preview } }
  if (status === 'done') return { ...progress, failuresInARow: 0, lastSuccess: { runId, at } }
  if (status === 'quiet') return { ...progress, failuresInARow: 0 }
  if (status !== 'failed' || ending.excused) return progress

  const failuresInARow = before.failuresInARow + 1
  const pause = failuresInARow >= FAILURES_TO_PAUSE && { pausedByFailures: true, nextDueAt: null }
  return { ...progress, failuresInARow, ...pause }
}

function tell(tx: Transaction, task: Task, run: Run, paused: boolean, now: number): void {
  const troubled = run.status === 'failed' || run.flags.length > 0
  if (task.notify === 'never' || (task.notify === 'failures' && !troubled)) return
  const lead = paused
    ? `Paused after ${FAILURES_TO_PAUSE} failed runs in a row. `
    : run.flags.length > 0
      ? 'Finished with problems. '
      : ''
  const { id: runId, sessionId, messageId } = run
  const kind = run.status === 'failed' ? 'failed' : 'done'
  addNotice(
    tx,
    { kind, title: task.name, body: lead + previewOf(run), runId, sessionId, messageId },
    now,
  )
}

async function triggerFollowers(tx: Transaction, run: Run, now: number): Promise<void> {
  for (const { id } of await tx.scan({
    table: 'tasks',
    index: 'after',
    prefix: [run.taskId ?? ''],
  })) {
    const [task, progress] = await Promise.all([tx.get('tasks', id), tx.get('progress', id)])
    if (task && isEnabled(task, progress) && allowsTime(task, now))
      await enqueue(
        tx,
        task,
        [{ id: newId(), trigger: 'after', dueAt: now, count: 1, input: run.reply }],
        now,
      )
  }
}
