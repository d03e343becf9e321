import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { Skill } from '@core/api/types'
import { useServices } from '../state/services'

/** The skills that the host keeps. */
export const useSkills = defineStore('skills', () => {
  const { hostFetch } = useServices()
  const all = shallowRef<Skill[]>()

  async function refresh(): Promise<void> {
    all.value = await callHost(hostFetch, 'GET /api/skills')
  }

  return {
    all,
    refresh,
    /** False until the list has come. */
    isMissing: (name: string) => !!all.value && !all.value.some((skill) => skill.name === name),
    add: (path: string) => callHost(hostFetch, 'POST /api/skills/add', { path }).finally(refresh),
    /** Null when the user closes the system's dialog. */
    pick: () => callHost(hostFetch, 'POST /api/skills/pick').finally(refresh),
    remove: (name: string) =>
      callHost(hostFetch, 'POST /api/skills/remove', { name }).finally(refresh),
  }
})
