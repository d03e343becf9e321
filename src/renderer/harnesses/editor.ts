import { InputError } from '@core/util/errors'
import { saveHarness } from '@core/harness/save'
import type { Harness } from '@core/schema'
import { computed, ref, watch, type ComputedRef, type Ref } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import { formOf, harnessOf, problemsOf, type HarnessForm } from './draft'
import { useHarnesses } from './store'

interface Editor {
  form: Ref<HarnessForm>
  saved: ComputedRef<Harness | undefined>
  changed: ComputedRef<boolean>
  nameError: ComputedRef<string | undefined>
  /** What to show at the step with this index, or with null for the whole. */
  problemsAt(step: number | null): string[]
  /** Undefined when a problem stands in the way. */
  save(): Promise<Harness | undefined>
  discard(): void
}

export function useEditor(id: string): Editor {
  const services = useServices()
  const data = useData()
  const { unsaved } = useHarnesses()
  const saved = computed(() => data.harnesses.find((harness) => harness.id === id))
  const form = ref(unsaved.get(id) ?? formOf(id, saved.value))
  const tried = ref(false)
  const refusedName = ref<{ name: string; message: string }>()

  const textOf = (of: HarnessForm): string => JSON.stringify(harnessOf(of))
  const problems = computed(() => problemsOf(form.value))
  const changed = computed(() => textOf(form.value) !== textOf(formOf(id, saved.value)))
  watch(changed, (is) => (is ? unsaved.set(id, form.value) : unsaved.delete(id)))
  // An import or a command may change the harness while it is open here, untouched.
  watch(saved, (now, before) => {
    if (changed.value && textOf(form.value) === textOf(formOf(id, before))) {
      form.value = formOf(id, now)
    }
  })

  const nameError = computed(() => {
    if (tried.value && !form.value.name.trim()) return 'The harness needs a name.'
    return refusedName.value?.name === form.value.name ? refusedName.value.message : undefined
  })

  function problemsAt(step: number | null): string[] {
    const { prompt, tool } = form.value.steps[step ?? -1] ?? {}
    // A step that was only just added is not yet wrong for being empty.
    if (!tried.value && !prompt && !tool) return []
    return problems.value
      .filter((problem) => problem.step === step && problem.message !== nameError.value)
      .map(({ message }) => message)
  }

  async function save(): Promise<Harness | undefined> {
    tried.value = true
    if (problems.value.length > 0) return undefined
    form.value.name = form.value.name.trim()
    try {
      const harness = await saveHarness(services, harnessOf(form.value))
      tried.value = false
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
  }

  return { form, saved, changed, nameError, problemsAt, save, discard }
}
