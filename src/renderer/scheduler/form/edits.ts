import { reactive } from 'vue'
import type { Task } from '@core/schema'
import { mergeEdit } from '@core/store/merge-edit'
import { sameValue } from '@core/util/json'
import { fieldsOf, type TaskFields } from './fields'

/** An edit of a saved task. It outlives the drawer, until it is saved or cancelled. */
export interface TaskEdit {
  /** The saved task that `fields` started from. */
  base: Task
  openedAt: number
  fields: TaskFields
  /** The fields that were changed both here and somewhere else. */
  conflicts: Set<keyof TaskFields>
}

const edits = new Map<string, TaskEdit>()

/** `isResumed` says that it has changes which were typed earlier and not saved. */
export function openEdit(task: Task, now: number): { edit: TaskEdit; isResumed: boolean } {
  const kept = edits.get(task.id)
  if (kept) followTask(kept, task)
  if (kept && !sameValue(kept.fields, fieldsOf(task, kept.openedAt)))
    return { edit: kept, isResumed: true }
  const edit: TaskEdit = {
    base: task,
    openedAt: now,
    fields: reactive(fieldsOf(task, now)),
    conflicts: reactive(new Set<keyof TaskFields>()),
  }
  edits.set(task.id, edit)
  return { edit, isResumed: false }
}

/** Takes in what was saved somewhere else, such as a revoked grant. What was typed here stays. */
export function followTask(edit: TaskEdit, task: Task): void {
  const { base, openedAt, fields } = edit
  const { merged, conflicts } = mergeEdit(
    fieldsOf(base, openedAt),
    fields,
    fieldsOf(task, openedAt),
  )
  Object.assign(fields, merged)
  for (const key of conflicts) edit.conflicts.add(key)
  edit.base = task
}

export const forgetEdit = (taskId: string): void => void edits.delete(taskId)
