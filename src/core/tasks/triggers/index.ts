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
import { isEnabled } from '../progress'
import { afterTrigger } from './after'
import { scheduleTrigger } from './schedule'
import type { Trigger } from './trigger'

const TRIGGERS: Record<Schedule['kind'], Trigger> = {
  once: scheduleTrigger,
  every: scheduleTrigger,
  daily: scheduleTrigger,
  weekly: scheduleTrigger,
  cron: scheduleTrigger,
  after: afterTrigger,
}

export const ALL_TRIGGERS = [...new Set(Object.values(TRIGGERS))]

export const triggerOf = ({ schedule }: Pick<Timing, 'schedule'>): Trigger =>
  TRIGGERS[schedule.kind]

/** Sets the cursor to the first due time after `now`. */
export function withCursor(task: Task, progress: Progress, now: number): Progress {
  const { clock } = triggerOf(task)
  if (!clock || !isEnabled(task, progress)) return { ...progress, nextDueAt: null }
  const nextDueAt = clock.nextDueAt(task, now)
  return { ...progress, nextDueAt, cursorSetAt: now, finished: nextDueAt === null }
}

/** Turns a task's due times up to `now` into runs, and moves its cursor on in the same commit. */
export async function enqueueDueRuns(tx: Transaction, taskId: string, now: number): Promise<void> {
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  if (!progress || progress.nextDueAt === null) return
  if (!task) return tx.delete('progress', taskId)

  const isDue = progress.nextDueAt <= now
  const clockMovedBack = progress.cursorSetAt > now
  // Another runner got here first.
  if (!isDue && !clockMovedBack) return
  if (isDue) await triggerOf(task).clock?.onDue(tx, task, progress.nextDueAt, now)
  tx.put('progress', withCursor(task, (await tx.get('progress', taskId)) ?? progress, now))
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
