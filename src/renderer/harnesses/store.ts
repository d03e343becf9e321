import { CalendarClock, Copy, Download, Trash } from '@lucide/vue'
import { defineStore } from 'pinia'
import { reactive } from 'vue'
import { deleteHarness, saveHarness, undeleteHarness, type HarnessDraft } from '@core/harness/save'
import type { Harness } from '@core/schema'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { unsavedWork } from '../state/unsaved'
import { download } from '../ui/download'
import type { MenuItem } from '../ui/menu'
import { useToasts } from '../ui/toasts'
import { unusedName, type HarnessForm } from './draft'

export interface HarnessEdit {
  /** The saved harness that `form` started from. */
  base: HarnessDraft
  form: HarnessForm
  /** The fields that were changed both here and somewhere else. */
  conflicts: string[]
}

const kept = unsavedWork<HarnessEdit>('harness')

export const useHarnesses = defineStore('harnesses', () => {
  const services = useServices()
  const data = useData()
  const navigation = useNavigation()
  const { show } = useToasts()
  /** Unsaved edits, by harness id. */
  const unsaved = reactive(new Map(kept.entries()))

  function keep(id: string, edit: HarnessEdit): void {
    unsaved.set(id, edit)
    kept.set(id, edit)
  }

  function forget(id: string): void {
    unsaved.delete(id)
    kept.delete(id)
  }

  const open = (harnessId?: string): void => navigation.go({ page: 'harnesses', harnessId })
  const schedule = ({ id }: Harness): void => navigation.go({ drawer: 'form', harnessId: id })

  async function duplicate({ name, description, steps, withheld }: Harness): Promise<void> {
    const copy = { name: unusedName(`${name} copy`, data.harnesses), description, steps, withheld }
    open((await saveHarness(services, copy)).id)
  }

  async function exportYaml(harness: Harness): Promise<void> {
    const { harnessToYaml } = await import('@core/transfer/task-file')
    download(`${harness.name}.yaml`, harnessToYaml(harness, data.providers), 'application/yaml')
  }

  async function remove(harness: Harness): Promise<void> {
    const versions = await deleteHarness(services, harness.id)
    forget(harness.id)
    open()
    show(`Deleted "${harness.name}".`, { undo: () => undeleteHarness(services, harness, versions) })
  }

  const menuOf = (harness: Harness): MenuItem[] => [
    { label: 'Schedule', icon: CalendarClock, run: () => schedule(harness) },
    { label: 'Duplicate', icon: Copy, run: () => duplicate(harness) },
    { label: 'Export as YAML', icon: Download, run: () => exportYaml(harness) },
    { label: 'Delete', icon: Trash, danger: true, run: () => remove(harness) },
  ]

  return { unsaved, keep, forget, open, menuOf }
})
