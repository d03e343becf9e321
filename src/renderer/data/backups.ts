import { useAsyncState } from '@vueuse/core'
import { ref, type Ref } from 'vue'
import { backUpNow, listBackups, readBackupFolder, restoreBackup } from '@core/api/calls'
import type { Backup, BackupFolder, BackupResult } from '@core/api/types'
import { useServices } from '../state/services'
import { spaceChanges } from '../state/space'
import { useToasts } from '../ui/toasts'

interface Backups {
  /** Undefined until the host has answered. */
  state: Ref<{ backups: Backup[]; folder: BackupFolder } | undefined>
  error: Ref<unknown>
  busy: Ref<'backup' | 'restore' | undefined>
  /** What the last restore did, until the user has read it. */
  restored: Ref<BackupResult | undefined>
  refresh(): Promise<unknown>
  backUp(): Promise<void>
  restore(backup: Backup): Promise<void>
}

export function useBackups(): Backups {
  const { archive, hostFetch } = useServices()
  const toasts = useToasts()
  const busy: Backups['busy'] = ref()
  const restored = ref<BackupResult>()
  const { state, error, execute } = useAsyncState<Backups['state']['value']>(
    async () => ({
      backups: await listBackups(hostFetch),
      folder: await readBackupFolder(hostFetch),
    }),
    undefined,
    { resetOnExecute: false, onError: () => undefined },
  )

  async function act(what: typeof busy.value, work: () => Promise<void>): Promise<void> {
    busy.value = what
    await toasts.attempt(async () => {
      // Backups are made from the archive, so the last changes have to be in it.
      await archive?.flush()
      await work()
    })
    spaceChanges.value++
    await execute()
    busy.value = undefined
  }

  return {
    state,
    error,
    busy,
    restored,
    refresh: () => execute(),
    backUp: () =>
      act('backup', async () => {
        for (const problem of (await backUpNow(hostFetch)).notes) toasts.fail(problem)
      }),
    restore: ({ name }) =>
      act('restore', async () => {
        const result = await restoreBackup(hostFetch, name)
        await Promise.resolve(archive?.flush()).finally(() => (restored.value = result))
      }),
  }
}
