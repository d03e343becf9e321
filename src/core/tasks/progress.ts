import { defaultsOf, ProgressSchema, type Progress, type Task } from '../schema'

export const newProgress = (id: string): Progress => ({ id, ...defaultsOf(ProgressSchema) })

export function isEnabled(task: Task, progress: Progress | undefined): boolean {
  return task.enabled && !progress?.finished && !progress?.pausedByFailures
}
