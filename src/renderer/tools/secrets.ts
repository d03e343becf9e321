import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { NamedSecret } from '@core/schema/secret'
import { useServices } from '../state/services'

/** The names and hosts of the secrets that the host keeps. */
export const useSecrets = defineStore('secrets', () => {
  const { hostFetch } = useServices()
  const all = shallowRef<NamedSecret[]>([])

  return {
    all,
    async refresh() {
      all.value = await callHost(hostFetch, 'GET /api/secrets')
    },
    async set(secret: NamedSecret, value: string) {
      all.value = await callHost(hostFetch, 'POST /api/secrets/set', { ...secret, value })
    },
    async remove(name: string) {
      all.value = await callHost(hostFetch, 'POST /api/secrets/remove', { name })
    },
  }
})
