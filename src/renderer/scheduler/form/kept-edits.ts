import type { Task } from '@core/schema'
import { fieldsOf, type TaskFields } from './fields'

/** By task. An edit outlives the drawer, until it is saved or cancelled. */
const edits = new Map<string, { opened: Task; openedAt: number; fields: TaskFields }>()

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

/** The task's fields, with what was typed and not saved. A field that was saved since then wins. */
export function resumeEdit(task: Task, now: number): { fields: TaskFields; isResumed: boolean } {
  const kept = edits.get(task.id)
  const fields = fieldsOf(task, now)
  edits.set(task.id, { opened: task, openedAt: now, fields })
  if (!kept) return { fields, isResumed: false }

  const before = fieldsOf(kept.opened, kept.openedAt)
  const saved = fieldsOf(task, kept.openedAt)
  const typed = (Object.keys(before) as (keyof TaskFields)[]).filter(
    (key) => !same(kept.fields[key], before[key]) && same(saved[key], before[key]),
  )
  Object.assign(fields, Object.fromEntries(typed.map((key) => [key, kept.fields[key]])))
  return { fields, isResumed: typed.length > 0 }
}

export const forgetEdit = (taskId: string): void => void edits.delete(taskId)
