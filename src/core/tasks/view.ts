import type { Progress, RunStatus, Task } from '../schema'
import { isEnabled } from './progress'
import { describeTiming } from './triggers'

export type TaskStatus = RunStatus | 'idle' | 'paused'

export interface TaskView {
  id: string
  name: string
  enabled: boolean
  summary: string
  status: TaskStatus
  nextRunAt: number | null
  lastRunAt: number | null
  lastResult: string | null
  /** Why its events are not being listened for. */
  trouble?: string
}

/** `taskName` names the task that an `after` schedule follows. */
export function taskView(task: Task, progress: Progress | undefined, taskName?: string): TaskView {
  return {
    id: task.id,
    name: task.name,
    enabled: isEnabled(task, progress),
    summary: describeTiming(task, { taskName }),
    status: taskStatus(progress),
    nextRunAt: progress?.nextDueAt ?? null,
    lastRunAt: progress?.lastRun?.at ?? null,
    lastResult: progress?.lastRun?.preview ?? null,
    ...(progress?.trouble && { trouble: progress.trouble }),
  }
}

export function taskStatus(progress: Progress | undefined): TaskStatus {
  if (!progress) return 'idle'
  const open = (['running', 'waiting', 'queued'] as const).find((status) =>
    progress.open.some((run) => run.status === status),
  )
  if (open) return open
  if (progress.pausedByFailures) return 'paused'
  return progress.lastRun?.status ?? progress.recent.at(-1)?.status ?? 'idle'
}
