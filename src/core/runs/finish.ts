import { announce } from '../delivery/channels'
import { enqueueReply } from '../delivery/channels/queue'
import { resultMessage } from '../delivery/channels/result'
import { deliverToSession } from '../delivery/sessions'
import { addUsage } from '../llm/usage'
import { plainLine } from '../reply/plain'
import {
  isOpen,
  type ChannelMessage,
  type Progress,
  type Run,
  type RunError,
  type Step,
  type Task,
} from '../schema'
import { queries } from '../store/queries'
import type { Transaction } from '../store/transact'
import { oneLine } from '../util/text'
import { carryOver, dropSnapshots, HELD_MESSAGE, noteUnfinished } from './carryover'
import { failedChecks } from './checks'
import { dropLease } from './lease'
import { putRun, skipQueued, withRecent } from './queue'
import {
  finishedCalls,
  FLAG_MESSAGES,
  flagsOf,
  isCommandOutput,
  repliesIn,
  reportOf,
} from './report'

export const FAILURES_TO_PAUSE = 5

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
  if (task) run = await noteUnfinished(tx, run, steps)
  const requested = run.trigger === 'manual' || run.retried
  const shouldDeliver =
    (run.status === 'done' || run.status === 'failed') && (requested || !ending.alreadyReported)
  if (run.trigger === 'chat' || (task && shouldDeliver))
    run = await deliverToSession(tx, run, task, reportOf(run, steps), now)
  if (task && shouldDeliver) run.unread = true
  await dropLease(tx, open)
  await putRun(tx, run, now)
  const before = task && (await tx.get('progress', task.id))
  await dropSnapshots(tx, run, before?.lastRun)
  const isAnnounced = !!task && !!before && shouldDeliver
  if (!isAnnounced) await replyInChannel(tx, run, steps, now)
  if (!task || !before) return run

  const reportedChange = await carryOver(tx, run, steps, before)
  const progress = await mergeQuietRuns(tx, progressAfter(before, run, ending), run, steps)
  const stop = reportedChange && task.watch?.stopAfterReport
  tx.put('progress', stop ? { ...progress, finished: true, nextDueAt: null } : progress)
  const paused = progress.pausedByFailures && !before.pausedByFailures
  if (paused) await skipQueued(tx, task.id, 'The task was paused by failures first.', now)
  const isBudgetSpent = ending.error?.fix === 'budget' && ending.countsTowardPause === false
  const cause = paused ? 'paused' : isBudgetSpent ? 'budget' : undefined
  if (isAnnounced) await announceResult(tx, task, run, steps, cause, now)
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
  reply?: string,
): Promise<Run | undefined> {
  const run = await tx.get('runs', runId)
  if (!run || !isOpen(run.status)) return run
  return endFromOutside(tx, run, { status: 'cancelled', reply, error: { message } }, now)
}

function endedRun(run: Run, steps: Step[], ending: Ending, now: number): Run {
  const answered = ending.status === 'done' || ending.status === 'quiet'
  const keepsEarlier =
    !!run.earlierReply && (ending.status === 'failed' || !(answered || ending.reply))
  const reply = (keepsEarlier ? run.earlierReply : ending.reply) ?? ''
  const checks = answered && run.plan?.checks
  const failed = checks ? failedChecks(checks, { ...run, status: ending.status, reply }, steps) : []
  const flags = answered ? flagsOf(steps) : []
  if (failed.length > 0) flags.push('check-failed')
  const notes = [
    ...failed,
    ...run.notes,
    ...repliesIn(steps).flatMap((reply) => reply.notes),
    ...(ending.notes ?? []),
    ...(keepsEarlier ? ['The retry did not finish, so this is the earlier answer.'] : []),
  ]
  const needed = finishedCalls(steps).flatMap(({ neededGrant }) => neededGrant ?? [])
  return {
    ...run,
    // A flagged run is never quiet, whatever the model said.
    status: flags.length > 0 ? 'done' : ending.status,
    reply,
    earlierReply: keepsEarlier ? reply : undefined,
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
  const start = run.reply.slice(0, 4_000)
  return oneLine(run.error?.message ?? (run.plan?.command ? start : plainLine(start)), 200)
}

function progressAfter(before: Progress, run: Run, ending: Ending): Progress {
  const { id: runId, status } = run
  const at = run.startedAt ?? run.dueAt
  // A quiet run leaves the last result on show, but not an error that is over.
  const wasHealthy = before.lastRun?.status === 'done' || before.lastRun?.status === 'quiet'
  const lastResult = (wasHealthy && before.lastRun?.preview) || ''
  const preview = status === 'quiet' ? lastResult : previewOf(run)
  const lastRun = { runId, status, at, endedAt: run.finishedAt ?? at, preview }
  const progress = { ...withRecent(before, run), lastRun }
  const healthy = { ...progress, failuresInARow: 0, lastHealthyAt: run.finishedAt ?? at }
  if (status === 'done') return { ...healthy, lastSuccess: { runId, at } }
  if (status === 'quiet') return healthy
  if (status !== 'failed' || ending.countsTowardPause === false) return progress

  const failuresInARow = before.failuresInARow + 1
  const pause = failuresInARow >= FAILURES_TO_PAUSE && { pausedByFailures: true, nextDueAt: null }
  return { ...progress, failuresInARow, ...pause }
}

async function announceResult(
  tx: Transaction,
  task: Task,
  run: Run,
  steps: Step[],
  cause: 'paused' | 'budget' | undefined,
  now: number,
): Promise<void> {
  const held = run.notes.includes(HELD_MESSAGE) ? [HELD_MESSAGE] : []
  const leads =
    cause === 'paused'
      ? [`Paused after ${FAILURES_TO_PAUSE} failed runs in a row.`]
      : run.flags.length > 0
        ? ['Finished with problems.', ...held]
        : []
  const kind = run.status === 'failed' ? 'failed' : 'done'
  const message = {
    ...channelMessageOf(run, steps, task.name, leads),
    kind: cause ?? kind,
  } as const
  const body = [...leads, previewOf(run)].join(' ')
  await announce(tx, { kind, title: task.name, body, run, task, message }, now)
}

function channelMessageOf(run: Run, steps: Step[], title: string, leads: string[]): ChannelMessage {
  const checks = run.flags.includes('check-failed') && run.plan?.checks
  const notes = [
    ...leads,
    ...run.flags.map((flag) => FLAG_MESSAGES[flag]),
    ...(checks ? failedChecks(checks, run, steps) : []),
  ].join(' ')
  const isOutput = !run.error && !!run.plan?.harness && isCommandOutput(reportOf(run, steps))
  return {
    ...resultMessage(run, title),
    ...(notes && { notes: [notes] }),
    ...(isOutput && { format: 'output' }),
  }
}

/** Whoever started a run from a channel hears there how it ended, even if nobody else does. */
async function replyInChannel(
  tx: Transaction,
  run: Run,
  steps: Step[],
  now: number,
): Promise<void> {
  if (run.replyTo === undefined || !(await tx.get('channels', run.replyTo))) return
  const message = channelMessageOf(run, steps, run.trigger === 'chat' ? '' : run.title, [])
  const text = run.status === 'quiet' ? 'Nothing to report.' : message.text
  await enqueueReply(tx, run.replyTo, { ...message, kind: 'reply', text }, now)
}

/**
 * Consecutive quiet runs that changed nothing share one row: the newest, which takes over the count
 * and the usage of the one before it.
 */
async function mergeQuietRuns(
  tx: Transaction,
  progress: Progress,
  run: Run,
  steps: Step[],
): Promise<Progress> {
  const [previous, entry] = [progress.recent.at(-2), progress.recent.at(-1)]
  const isUneventful =
    run.status === 'quiet' &&
    run.trigger === 'schedule' &&
    !run.retried &&
    run.notes.length === 0 &&
    !finishedCalls(steps).some(({ acted }) => acted)
  if (!entry || !isUneventful) return progress

  // A catch-up run starts a new row, or a clock that was wrong could make a row span the future.
  const follows = previous?.span && run.count === 1 && run.dueAt > previous.span.to
  const found = follows ? await tx.get('runs', previous.runId) : undefined
  const earlier = found?.example ? undefined : found
  const from = earlier ? (earlier.quietSince ?? earlier.dueAt) : run.dueAt
  if (earlier) {
    await removeRun(tx, earlier.id)
    tx.put('runs', {
      ...run,
      count: earlier.count + 1,
      usage: addUsage(earlier.usage, run.usage),
      quietSince: from,
    })
  }
  const older = progress.recent.slice(0, earlier ? -2 : -1)
  return { ...progress, recent: [...older, { ...entry, span: { from, to: run.dueAt } }] }
}

/** Taking the lease away stops a runner that is still at work on it. */
export async function removeRun(tx: Transaction, id: string): Promise<void> {
  const run = await tx.get('runs', id)
  if (run) await dropLease(tx, run)
  for (const step of await tx.scan(queries.stepsOf(id))) tx.delete('steps', step.id)
  if (run?.event) tx.delete('events', id)
  tx.delete('runs', id)
}
