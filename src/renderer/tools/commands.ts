import { defineStore } from 'pinia'
import { shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { CommandStatus } from '@core/api/types'
import { useServices } from '../state/services'

/** Whether the host has a sandbox, and the commands that it lets run. */
export const useCommands = defineStore('commands', () => {
  const { hostFetch } = useServices()
  const status = shallowRef<CommandStatus>()
  const allowed = shallowRef<string[]>([])

  async function refresh(): Promise<void> {
    allowed.value = await callHost(hostFetch, 'GET /api/commands')
    status.value = await callHost(hostFetch, 'GET /api/commands/status')
  }

  return {
    status,
    allowed,
    refresh,
    remove: (entry: string) =>
      callHost(hostFetch, 'POST /api/commands/remove', { entry }).finally(refresh),
  }
})
