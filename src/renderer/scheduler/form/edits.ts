// What was typed in the task form. It outlives the drawer and the page, until Save or Cancel.
import { reactive, watch } from 'vue'
import type { Task } from '@core/schema'
import type { Destination } from '@core/schema/destination'
import { mergeEdit } from '@core/store/merge-edit'
import { newDraft, type TaskDraft } from '@core/tasks/draft'
import { HOUR_MS } from '@core/util/clock'
import { newId } from '@core/util/ids'
import { sameValue } from '@core/util/json'
import { unsavedWork } from '../../state/unsaved'
import { fieldsOf, type TaskFields } from './fields'

export type FormStart = Extract<Destination, { drawer: 'form' }>

export interface TaskEdit {
  /** The saved task that `fields` started from, or a blank one. */
  base: TaskDraft & { id: string }
  openedAt: number
  fields: TaskFields
  /** The fields that were changed both here and somewhere else. */
  conflicts: Set<keyof TaskFields>
  /** It has changes that were typed earlier and not saved. */
  isResumed: boolean
  forget(): void
}

interface Kept extends Pick<TaskEdit, 'base' | 'openedAt'> {
  start: FormStart
  /** Only the fields that were edited. JSON has no undefined, so a cleared field has no `value`. */
  edited: { key: keyof TaskFields; value?: unknown }[]
  conflicts: (keyof TaskFields)[]
}

const editsOfSaved = unsavedWork<Kept>('task')
const newTasks = unsavedWork<Kept>('new-task')

/** A webhook's address is a secret, and stays out of the page's storage. */
const webhookUrls = new Map<string, string>()

/** "New task" resumes the latest that was left. One made from a message resumes only itself. */
function findUnfinished(start: FormStart): Kept | undefined {
  const isBlank = !start.prompt && !start.harnessId && !start.filesLeftOut?.length
  return newTasks
    .entries()
    .map(([, kept]) => kept)
    .sort((a, b) => b.openedAt - a.openedAt)
    .find((kept) => isBlank || sameValue(kept.start, start))
}

function blankDraft({ prompt = '', harnessId, model }: FormStart): TaskEdit['base'] {
  const schedule = { kind: 'every', everyMs: HOUR_MS } as const
  return { ...newDraft({ prompt, harnessId, model, schedule }), id: newId() }
}

/** Opens an edit of `task`, or of a new one, and keeps it for as long as the component lives. */
export function useEdit(start: FormStart, task: Task | undefined, now: number): TaskEdit {
  const storage = task ? editsOfSaved : newTasks
  const kept = task ? editsOfSaved.get(task.id) : findUnfinished(start)
  const { base = task ?? blankDraft(start), openedAt = now, edited = [] } = kept ?? {}
  const { id } = base
  const untouched = (from: TaskDraft): TaskFields => {
    const fields = fieldsOf(from, openedAt)
    return { ...fields, sessionId: fields.sessionId || ((kept?.start ?? start).sessionId ?? '') }
  }
  const typed = Object.fromEntries(edited.map(({ key, value }) => [key, value]))
  const edit: TaskEdit = {
    base,
    openedAt,
    fields: reactive({ ...untouched(base), ...typed, webhookUrl: webhookUrls.get(id) ?? '' }),
    conflicts: reactive(new Set(kept?.conflicts)),
    isResumed: !!kept,
    forget() {
      stop()
      storage.delete(id)
      webhookUrls.delete(id)
    },
  }

  function keep(): void {
    const { base, fields, conflicts } = edit
    const before = untouched(base)
    const keys = (Object.keys(fields) as (keyof TaskFields)[]).filter(
      (key) => !sameValue(fields[key], before[key]),
    )
    webhookUrls.set(id, fields.webhookUrl)
    if (keys.length === 0) return storage.delete(id)
    const edited = keys.map((key) => ({ key, value: key === 'webhookUrl' ? '' : fields[key] }))
    const from = kept?.start ?? start
    storage.set(id, { start: from, base, openedAt, edited, conflicts: [...conflicts] })
  }
  const stop = watch(edit.fields, keep)
  if (task) followTask(edit, task)
  return edit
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
