import { computed, reactive, ref, toRef, watch, type ComputedRef, type Ref } from 'vue'
import { saveHarness, type HarnessDraft } from '@core/harness/save'
import { harnessAccess } from '@core/policy/access'
import { allowCommands } from '@core/policy/commands'
import type { Harness } from '@core/schema'
import { mergeEdit } from '@core/store/merge-edit'
import { InputError } from '@core/util/errors'
import { sameValue } from '@core/util/json'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import { formOf, harnessOf, problemsOf, unreadableJson, type HarnessForm } from './draft'
import { useHarnesses, type HarnessEdit } from './store'

interface Editor {
  form: Ref<HarnessForm>
  saved: ComputedRef<Harness | undefined>
  changed: ComputedRef<boolean>
  conflicts: ComputedRef<string[]>
  nameError: ComputedRef<string | undefined>
  /** What to show at the step with this index, or with null for the whole. */
  problemsAt(step: number | null): string[]
  /** Undefined when the form has a problem. */
  save(): Promise<Harness | undefined>
  discard(): void
}

export function useEditor(id: string): Editor {
  const services = useServices()
  const data = useData()
  const { unsaved, keep, forget } = useHarnesses()
  const saved = computed(() => data.harnesses.find((harness) => harness.id === id))
  const draftOf = (harness?: Harness): HarnessDraft => harnessOf(formOf(id, harness))
  const edit: HarnessEdit = reactive(
    unsaved.get(id) ?? { base: draftOf(saved.value), form: formOf(id, saved.value), conflicts: [] },
  )
  const form = toRef(edit, 'form')
  const tried = ref(false)
  const refusedName = ref<{ name: string; message: string }>()

  const textOf = (of: HarnessForm): string => JSON.stringify(harnessOf(of))
  const problems = computed(() => problemsOf(form.value))
  const changed = computed(
    () =>
      textOf(form.value) !== textOf(formOf(id, saved.value)) ||
      unreadableJson(form.value).length > 0,
  )
  watch([changed, edit], () => (changed.value ? keep(id, edit) : forget(id)))

  /** Takes in what another tab, an import or a command saved. What was typed here stays. */
  function follow(harness: Harness | undefined): void {
    const mine = harnessOf(form.value)
    const { merged, conflicts } = mergeEdit(edit.base, mine, draftOf(harness))
    if (harness && !sameValue(merged, mine)) form.value = formOf(id, { ...harness, ...merged })
    if (harness) edit.conflicts = [...new Set([...edit.conflicts, ...conflicts])]
    edit.base = draftOf(harness)
  }
  watch(saved, follow, { immediate: true, flush: 'sync' })

  const nameError = computed(() => {
    if (tried.value && !form.value.name.trim()) return 'The harness needs a name.'
    return refusedName.value?.name === form.value.name ? refusedName.value.message : undefined
  })

  function problemsAt(step: number | null): string[] {
    const { prompt, tool, command } = form.value.steps[step ?? -1] ?? {}
    // A step that was only just added is not yet wrong for being empty.
    if (!tried.value && !prompt && !tool && !command) return []
    return problems.value
      .filter((problem) => problem.step === step && problem.message !== nameError.value)
      .map(({ message }) => message)
  }

  async function save(): Promise<Harness | undefined> {
    tried.value = true
    if (problems.value.length > 0) return undefined
    form.value.name = form.value.name.trim()
    try {
      const draft = harnessOf(form.value)
      const access = harnessAccess({ ...saved.value, ...draft })
      await allowCommands(
        services.hostFetch,
        access.map(({ id }) => id),
      )
      const harness = await saveHarness(services, draft, edit.base)
      tried.value = false
      edit.conflicts = []
      return harness
    } catch (error) {
      if (error instanceof InputError && error.field === 'name') {
        refusedName.value = { name: form.value.name, message: error.message }
      } else useToasts().fail(error)
      return undefined
    }
  }

  function discard(): void {
    form.value = formOf(id, saved.value)
    tried.value = false
    edit.conflicts = []
  }

  return {
    form,
    saved,
    changed,
    conflicts: computed(() => edit.conflicts),
    nameError,
    problemsAt,
    save,
    discard,
  }
}
