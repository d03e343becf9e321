import { announce } from '../delivery/channels'
import { deliverToSession } from '../delivery/sessions'
import { plainLine } from '../reply/plain'
import { isOpen, type Progress, type Run, type RunError, type Step, type Task } from '../schema'
import { queries } from '../store/queries'
import type { Transaction } from '../store/transact'
import { oneLine } from '../util/text'
import { carryOver } from './carryover'
import { dropLease } from './lease'
import { putRun, withRecent } from './queue'
import { finishedCalls, flagsOf, repliesIn, reportOf } from './report'

const FAILURES_TO_PAUSE = 5

export interface Ending {
  status: 'done' | 'quiet' | 'failed' | 'cancelled'
  reply?: string
  error?: RunError
  notes?: string[]
  /** False when the task is not at fault: the network was down, or the day's budget was spent. */
  countsTowardPause?: boolean
  /** The user has been told of this cause already. */
  alreadyReported?: boolean
}

/** Ends a run. One commit holds its messages, its task's status, its alerts and the free slot. */
export async function endRun(
  tx: Transaction,
  open: Run,
  steps: Step[],
  ending: Ending,
  now: number,
): Promise<Run> {
  const task =
    open.taskId === null || open.rehearsal ? undefined : await tx.get('tasks', open.taskId)
  let run = endedRun(open, steps, ending, now)
  const requested = run.trigger === 'manual' || run.retried
  const shouldDeliver =
    (run.status === 'done' || run.status === 'failed') && (requested || !ending.alreadyReported)
  if (run.trigger === 'chat' || (task && shouldDeliver))
    run = await deliverToSession(tx, run, task, reportOf(run, steps), now)
  if (task && shouldDeliver) run.unread = true
  await dropLease(tx, open)
  await putRun(tx, run, now)
  if (!task) return run

  const before = await tx.get('progress', task.id)
  if (!before) return run
  const reportedChange = await carryOver(tx, run, steps, before)
  const progress = progressAfter(before, run, ending)
  const stop = reportedChange && task.watch?.stopAfterReport
  tx.put('progress', stop ? { ...progress, finished: true, nextDueAt: null } : progress)
  if (shouldDeliver)
    announceResult(tx, task, run, progress.pausedByFailures && !before.pausedByFailures, now)
  return run
}

/** Ends a run from outside its runner, which loses its lease and so can write no more. */
export async function endFromOutside(
  tx: Transaction,
  run: Run,
  ending: Ending,
  now: number,
): Promise<Run> {
  return endRun(tx, run, await tx.scan(queries.stepsOf(run.id)), ending, now)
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

function endedRun(run: Run, steps: Step[], ending: Ending, now: number): Run {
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
    // A flagged run is never quiet, whatever the model said.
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
  const healthy = { ...progress, failuresInARow: 0, lastHealthyAt: run.finishedAt ?? at }
  if (status === 'done') return { ...healthy, lastSuccess: { runId, at } }
  if (status === 'quiet') return healthy
  if (status !== 'failed' || ending.countsTowardPause === false) return progress

  const failuresInARow = before.failuresInARow + 1
  const pause = failuresInARow >= FAILURES_TO_PAUSE && { pausedByFailures: true, nextDueAt: null }
  return { ...progress, failuresInARow, ...pause }
}

function announceResult(tx: Transaction, task: Task, run: Run, paused: boolean, now: number): void {
  const lead = paused
    ? `Paused after ${FAILURES_TO_PAUSE} failed runs in a row. `
    : run.flags.length > 0
      ? 'Finished with problems. '
      : ''
  const kind = run.status === 'failed' ? 'failed' : 'done'
  announce(tx, { kind, title: task.name, body: lead + previewOf(run), run, task }, now)
}
