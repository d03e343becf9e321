import type { Progress, Task, Timing } from '../records'
import { nextOccurrence } from '../schedule/next'

export function newProgress(id: string): Progress {
  return {
    id,
    nextDueAt: null,
    cursorSetAt: 0,
    open: [],
    finished: false,
    failuresInARow: 0,
    pausedByFailures: false,
    keptSessionId: null,
    recent: [],
    lastRun: null,
    lastSuccess: null,
  }
}

export function isEnabled(task: Task, progress: Progress | undefined): boolean {
  return task.enabled && !progress?.finished && !progress?.pausedByFailures
}

/** Sets the cursor to the first due time after `now`. */
export function withCursor(task: Task, progress: Progress, now: number): Progress {
  if (!isEnabled(task, progress) || task.schedule.kind === 'after')
    return { ...progress, nextDueAt: null }
  const nextDueAt = nextOccurrence(timingFrom(task, now), now)
  return { ...progress, nextDueAt, cursorSetAt: now, finished: nextDueAt === null }
}

/** If the clock has moved back past a Repeat's anchor, the same cadence from an earlier one. */
export function timingFrom(task: Task, at: number): Timing {
  if (task.schedule.kind !== 'every' || task.anchorAt <= at) return task
  const { everyMs } = task.schedule
  return { ...task, anchorAt: task.anchorAt - Math.ceil((task.anchorAt - at) / everyMs) * everyMs }
}
