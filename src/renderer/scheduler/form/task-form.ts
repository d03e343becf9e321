import { computed, inject, provide, ref, shallowRef, watch } from 'vue'
import type { ComputedRef, InjectionKey } from 'vue'
import { setWebhook } from '@core/api/calls'
import { effectiveAccess } from '@core/policy/access'
import { allowCommands } from '@core/policy/commands'
import { parseWhen } from '@core/schedule/words'
import type { Schedule, Task, Timing } from '@core/schema'
import { draftOfTask, draftProblems, sameTiming, type TaskDraft } from '@core/tasks/draft'
import { allowWatchedFolder } from '@core/tasks/file-trigger'
import { prepareMailTrigger } from '@core/tasks/mail-trigger'
import { saveTask } from '@core/tasks/save'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'
import { useData } from '../../state/data'
import { useServices } from '../../state/services'
import { followTask, useEdit, type FormStart } from './edits'
import { draftOf, formProblems, numberProblems, type TaskFields } from './fields'

interface TaskForm {
  fields: TaskFields
  /** The task being edited, as it is saved now. */
  stored: ComputedRef<Task | undefined>
  /** It opened with an edit that was left unsaved. */
  isResumed: boolean
  /** The names of the fields that were also changed somewhere else. */
  conflicts: ComputedRef<string[]>
  draft: ComputedRef<TaskDraft>
  /** What the plain words say, or why they were refused. Undefined when there are none. */
  understood: ComputedRef<Schedule | InputError | undefined>
  /** By field. Most wait until Save has been pressed. */
  errors: ComputedRef<Record<string, string | undefined>>
  timingAt(now: number): Timing
  /** Shows the errors, and returns whether there are none. */
  validate(): boolean
  /** Undefined when a field was refused. */
  save(): Promise<Task | undefined>
  discard(): void
}

const FORM: InjectionKey<TaskForm> = Symbol('task form')

/** These say why the preview has gone, so they cannot wait for Save. */
const CHECKED_AT_ONCE = ['at', 'every', 'days', 'cron']

/** For a message. Other fields are named by their keys. */
const FIELD_NAMES: Partial<Record<keyof TaskFields, string>> = {
  mode: 'schedule',
  at: 'date',
  every: 'interval',
  harnessId: 'harness',
  sessionId: 'session',
}

function understand(words: string, now: number, zone: string): Schedule | InputError | undefined {
  try {
    return words.trim() ? parseWhen(words, now, zone) : undefined
  } catch (error) {
    if (error instanceof InputError) return new InputError(error.message, 'words')
    throw error
  }
}

/** Holds one form's state, for its sections to reach with `useForm`. */
export function provideForm(start: FormStart): TaskForm {
  const services = useServices()
  const data = useData()
  const { clock, hostFetch } = services

  const stored = computed(() => data.taskById.get(start.taskId ?? ''))
  const edit = useEdit(start, stored.value, clock.now())
  const { fields, isResumed } = edit
  // Two tabs can resume one new task, and must not save over each other.
  const opened = stored.value ?? { ...edit.base, id: newId() }

  watch(stored, (task) => task && followTask(edit, task), { flush: 'sync' })
  const conflicts = computed(() =>
    [...edit.conflicts].map(
      (key) => FIELD_NAMES[key] ?? key.replace(/[A-Z]/g, ' $&').toLowerCase(),
    ),
  )

  const draft = computed(() => {
    const edited = draftOf(fields, stored.value ?? opened)
    // A new time for a one-time task that is off would otherwise pass unused.
    const isRescheduled = edited.schedule.kind === 'once' && !sameTiming(edited, opened)
    return isRescheduled ? { ...edited, enabled: true } : edited
  })
  const understood = computed(() => understand(fields.words, clock.now(), fields.timeZone))

  const problemsNow = (): InputError[] => [
    ...(understood.value instanceof InputError ? [understood.value] : []),
    ...formProblems(fields, stored.value ?? opened),
    ...draftProblems(draft.value, clock.now(), stored.value),
    // Last, as these name the cause of what `draftProblems` finds in the same fields.
    ...numberProblems(fields),
  ]
  const tries = ref(0)
  /** An error from the store or the host. It is shown until something is edited. */
  const refusal = shallowRef<InputError[]>([])
  watch(fields, () => (refusal.value = []))
  const errors = computed(() => {
    const problems = [...problemsNow(), ...refusal.value].filter(
      ({ field = '' }) => tries.value > 0 || CHECKED_AT_ONCE.includes(field),
    )
    return Object.fromEntries(problems.map(({ field, message }) => [field, message]))
  })

  function timingAt(now: number): Timing {
    const task = stored.value
    return task && sameTiming(task, draft.value) ? task : { ...draft.value, anchorAt: now }
  }

  async function write(): Promise<Task> {
    if (start.taskId && !stored.value) throw new Error('This task was deleted while you edited it.')
    const { id = '', webhook } = draft.value
    const url = fields.webhookUrl.trim()
    const isUnhooked = !webhook && !!stored.value?.webhook
    await allowCommands(
      hostFetch,
      effectiveAccess(draft.value, null).map(({ id }) => id),
    )
    // The URL goes first, so that no task is saved with a webhook that the host refused.
    if (webhook && url) {
      await setWebhook(hostFetch, id, url).catch((error: unknown) => {
        throw error instanceof InputError ? new InputError(error.message, 'webhookUrl') : error
      })
    }
    const allowed = await allowWatchedFolder(hostFetch, draft.value, stored.value)
    await prepareMailTrigger(hostFetch, draft.value, stored.value)
    const task = await saveTask(services, allowed, stored.value && draftOfTask(stored.value))
    if (isUnhooked) await setWebhook(hostFetch, id, null)
    return task
  }

  function validate(): boolean {
    tries.value += 1
    return problemsNow().length === 0
  }

  async function save(): Promise<Task | undefined> {
    if (!validate()) return undefined
    try {
      const task = await write()
      edit.forget()
      return task
    } catch (error) {
      if (!(error instanceof InputError && error.field)) throw error
      refusal.value = [error]
      return undefined
    }
  }

  const form = {
    fields,
    stored,
    isResumed,
    conflicts,
    draft,
    understood,
    errors,
    timingAt,
    validate,
    save,
    discard: edit.forget,
  }
  provide(FORM, form)
  return form
}

export const useForm = (): TaskForm => inject(FORM) as TaskForm
