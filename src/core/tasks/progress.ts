import type { Progress, Task } from '../records'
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
  const nextDueAt = nextOccurrence(task, now)
  return { ...progress, nextDueAt, cursorSetAt: now, finished: nextDueAt === null }
}
