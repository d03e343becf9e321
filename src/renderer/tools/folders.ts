import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { allowFolder } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { FolderSettings } from '@core/api/types'
import { useServices } from '../state/services'

/** The folders that the host lets the file tools into. */
export const useFolders = defineStore('folders', () => {
  const { hostFetch } = useServices()
  const settings = shallowRef<FolderSettings>()

  async function refresh(): Promise<void> {
    settings.value = await callHost(hostFetch, 'GET /api/folders')
  }

  return {
    settings,
    refresh,
    allow: (path: string) => allowFolder(hostFetch, path).finally(refresh),
    /** Null when the user closes the system's dialog. */
    pick: () => callHost(hostFetch, 'POST /api/folders/pick').finally(refresh),
    remove: (path: string) =>
      callHost(hostFetch, 'POST /api/folders/remove', { path }).finally(refresh),
  }
})
