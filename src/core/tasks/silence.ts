import { raiseAlert } from '../delivery/alerts'
import { describeDuration, describeInstant } from '../schedule/describe'
import {
  DEFAULT_SETTINGS,
  hasActiveRun,
  silenceDueAt,
  silenceOf,
  type Progress,
  type Task,
} from '../schema'
import { isPaused } from '../store/settings'
import type { Transaction } from '../store/transact'
import { MINUTE_MS, wasMissed } from '../util/clock'

/** The longest that an alert waits for a run in progress, such as one that catches up after sleep. */
const GRACE_MS = 15 * MINUTE_MS

/** Copies `alertAfterMs` to the progress, whose index has to know when the alert is due. */
export function withSilence(task: Task, progress: Progress, now: number): Progress {
  const { silence, ...rest } = progress
  const afterMs = task.enabled ? task.alertAfterMs : undefined
  if (!afterMs) return rest
  if (afterMs === silence?.afterMs) return progress
  const since = silenceOf(progress)?.since ?? now
  return { ...rest, silence: { afterMs, since, healthyAt: progress.lastHealthyAt } }
}

/** Call it after due times have become runs, so that a task which is catching up has its run. */
export async function alertIfSilent(tx: Transaction, taskId: string, now: number): Promise<void> {
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  const [silence, dueAt] = progress ? [silenceOf(progress), silenceDueAt(progress)] : []
  if (!progress || !silence || dueAt === undefined || dueAt > now) return
  if (!task) return tx.delete('progress', taskId)

  const { formerSince = Infinity, ...current } = silence
  // The clock was behind, and has been put right.
  if (formerSince <= now && wasMissed(dueAt, now))
    return tx.put('progress', { ...progress, silence: { ...current, since: formerSince } })

  if (hasActiveRun(progress) && (silence.graceUntil === undefined || wasMissed(dueAt, now))) {
    const graceUntil = now + Math.min(GRACE_MS, silence.afterMs)
    return tx.put('progress', { ...progress, silence: { ...silence, graceUntil } })
  }

  tx.put('progress', { ...progress, silence: { ...silence, alerted: true } })
  const settings = { ...DEFAULT_SETTINGS, ...(await tx.get('settings', 'app')) }
  const { lastHealthyAt } = progress
  const body = [
    `No run has succeeded for ${describeDuration(silence.afterMs)}.`,
    lastHealthyAt !== undefined &&
      `The last success was on ${describeInstant(lastHealthyAt, task.timeZone)}.`,
    isPaused(settings, now) ? 'All tasks are paused.' : causeOf(progress),
  ]
  await raiseAlert(
    tx,
    { title: task.name, body: body.filter(Boolean).join(' '), task, message: { kind: 'silent' } },
    now,
  )
}

function causeOf({ pausedByFailures, open, lastRun }: Progress): string {
  const failure = lastRun?.status === 'failed' ? `The last run failed: ${lastRun.preview}` : ''
  if (pausedByFailures) return `It is paused by failures. ${failure}`.trim()
  if (open.some(({ status }) => status === 'waiting')) return 'A run is waiting for you.'
  return failure || (open.length > 0 ? 'A run has not finished.' : '')
}

/** A silence that began in the future is counted from now. */
export function withSilenceRewound(progress: Progress, now: number): Progress {
  const silence = silenceOf(progress)
  if (!silence || silence.since <= now) return progress
  const { afterMs, since: formerSince, healthyAt, alerted } = silence
  return { ...progress, silence: { afterMs, since: now, formerSince, healthyAt, alerted } }
}
