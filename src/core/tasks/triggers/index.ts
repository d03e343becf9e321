import { describeDate } from '../../schedule/describe'
import { localZone } from '../../schedule/zone'
import {
  isClockSchedule,
  type Progress,
  type Run,
  type Schedule,
  type Task,
  type Timing,
} from '../../schema'
import type { Transaction } from '../../store/transact'
import { CLOCK_SLACK_MS, wasMissed } from '../../util/clock'
import { isEnabled } from '../progress'
import { withSilence, withSilenceRewound } from '../silence'
import { afterTrigger } from './after'
import { fileTrigger, mailTrigger, manualTrigger, webhookTrigger } from './events'
import { scheduleTrigger } from './schedule'
import type { Trigger } from './trigger'

const TRIGGERS: Record<Schedule['kind'], Trigger> = {
  once: scheduleTrigger,
  every: scheduleTrigger,
  daily: scheduleTrigger,
  weekly: scheduleTrigger,
  cron: scheduleTrigger,
  after: afterTrigger,
  manual: manualTrigger,
  webhook: webhookTrigger,
  file: fileTrigger,
  mail: mailTrigger,
}

export const ALL_TRIGGERS = [...new Set(Object.values(TRIGGERS))]

export const triggerOf = ({ schedule }: Pick<Timing, 'schedule'>): Trigger =>
  TRIGGERS[schedule.kind]

/** Sets the cursor to the first due time after `now`. */
export function withCursor(task: Task, before: Progress, now: number): Progress {
  const { usedUpAt, ...progress } = withSilence(task, before, now)
  const { clock } = triggerOf(task)
  if (!clock || !isEnabled(task, progress)) return { ...progress, nextDueAt: null }
  const nextDueAt = clock.nextDueAt(task, now)
  const finished = nextDueAt === null
  return { ...progress, nextDueAt, cursorSetAt: now, finished, ...(finished && { usedUpAt: now }) }
}

/** Turns a task's due times up to `now` into runs, and moves its cursor on in the same commit. */
export async function enqueueDueRuns(tx: Transaction, taskId: string, now: number): Promise<void> {
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  // Another runner may have got here first.
  if (!progress || progress.nextDueAt === null || progress.nextDueAt > now) return
  if (!task) return tx.delete('progress', taskId)

  const { clock } = triggerOf(task)
  const { nextDueAt, reachedAt = Infinity } = progress
  // A clock that was behind has been put right. The times up to `reachedAt` were dealt with before.
  const isPutRight = reachedAt <= now
  const first = isPutRight && nextDueAt <= reachedAt ? clock?.nextDueAt(task, reachedAt) : nextDueAt
  if (typeof first === 'number' && first <= now) await clock?.onDue(tx, task, first, now)

  const moved = withCursor(task, (await tx.get('progress', taskId)) ?? progress, now)
  if (isPutRight) delete moved.reachedAt
  if (wasMissed(nextDueAt, now)) moved.caughtUpAt = now
  tx.put('progress', moved)
}

/** After the clock was set back, moves the cursor back too, even if the schedule had run out. */
export async function rewindTask(tx: Transaction, taskId: string, now: number): Promise<void> {
  const [task, found] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  if (!found) return
  if (!task) return tx.delete('progress', taskId)
  const progress = withSilenceRewound(found, now)
  const reachedAt = progress.nextDueAt === null ? progress.usedUpAt : progress.cursorSetAt
  if (reachedAt === undefined || reachedAt <= now + CLOCK_SLACK_MS)
    return tx.put('progress', progress)

  // A quiet run's span stops its due times from running twice, but those that the clock leapt to are due again.
  const leapt = (progress.caughtUpAt ?? 0) > now
  const recent = progress.recent.map(({ span, ...run }) =>
    !span || (leapt && span.from > now)
      ? run
      : { ...run, span: leapt ? { ...span, to: Math.min(span.to, now) } : span },
  )
  tx.put('progress', withCursor(task, { ...progress, recent, reachedAt, finished: false }, now))
}

/** Lets each trigger start what follows from a run that has just ended. */
export async function triggerFollowers(tx: Transaction, run: Run, now: number): Promise<void> {
  if (run.status !== 'done' || run.taskId === null || run.rehearsal) return
  for (const trigger of ALL_TRIGGERS) await trigger.onRunDone?.(tx, run, now)
}

/** A timing as a phrase. `taskName` is the task that an `after` schedule follows. */
export function describeTiming(timing: Timing, { taskName }: { taskName?: string } = {}): string {
  const { schedule, activeHours, endsAt, timeZone } = timing
  const phrase = [
    triggerOf(timing).describe(timing, taskName),
    activeHours && `between ${activeHours.from} and ${activeHours.to}`,
    endsAt !== undefined && `until ${describeDate(endsAt, timeZone)}`,
  ]
    .filter(Boolean)
    .join(', ')
  const namesClockTime = activeHours || (isClockSchedule(schedule) && schedule.kind !== 'every')
  return namesClockTime && timeZone !== localZone() ? `${phrase} (${timeZone})` : phrase
}
