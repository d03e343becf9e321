import type { Ref } from 'vue'
import { callHost } from '@core/api/client'
import type { Hook } from '@core/api/events'
import { usePolled } from '../../desktop/polled'
import { useServices } from '../../state/services'

export function useHook(taskId: () => string): Ref<Hook | undefined> {
  const { hostFetch } = useServices()
  return usePolled(() => callHost(hostFetch, 'GET /api/hooks/task', { taskId: taskId() })).value
}
