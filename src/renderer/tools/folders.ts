import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import { allowFolder } from '@core/api/tools'
import type { FolderSettings } from '@host/tools/routes'
import { useServices } from '../state/services'

/** The folders that the host lets the file tools into. */
export const useFolders = defineStore('folders', () => {
  const { hostFetch } = useServices()
  const settings = shallowRef<FolderSettings>()

  async function refresh(): Promise<void> {
    settings.value = await callHost(hostFetch, '/api/folders')
  }

  return {
    settings,
    refresh,
    allow: (path: string) => allowFolder(hostFetch, path).finally(refresh),
    /** Null when the user closes the system's dialog. */
    pick: () => callHost<string | null>(hostFetch, '/api/folders/pick', {}).finally(refresh),
    remove: (path: string) => callHost(hostFetch, '/api/folders/remove', { path }).finally(refresh),
  }
})
