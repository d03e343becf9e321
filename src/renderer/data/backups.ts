import { useAsyncState } from '@vueuse/core'
import { ref, type Ref } from 'vue'
import { backUpNow, listBackups, restoreBackup } from '@core/api/calls'
import type { Backup } from '@core/api/types'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

interface Backups {
  /** Undefined until the host has answered. */
  backups: Ref<Backup[] | undefined>
  error: Ref<unknown>
  busy: Ref<boolean>
  backUp(): Promise<void>
  restore(backup: Backup): Promise<void>
}

export function useBackups(): Backups {
  const { archive, hostFetch } = useServices()
  const toasts = useToasts()
  const busy = ref(false)
  const list = useAsyncState<Backup[] | undefined>(() => listBackups(hostFetch), undefined, {
    resetOnExecute: false,
    onError: () => undefined,
  })

  async function act(work: () => Promise<unknown>): Promise<void> {
    busy.value = true
    await toasts.attempt(async () => {
      // Backups are made from the archive, so the last changes have to be in it.
      await archive.flush()
      await work()
    })
    await list.execute()
    busy.value = false
  }

  return {
    backups: list.state,
    error: list.error,
    busy,
    backUp: () => act(() => backUpNow(hostFetch)),
    restore: ({ name }) => act(() => restoreBackup(hostFetch, name).then(archive.flush)),
  }
}
