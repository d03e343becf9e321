import { useTimeoutFn } from '@vueuse/core'
import { defineStore } from 'pinia'
import { computed, shallowRef, watch } from 'vue'
import type { OnDeviceStatus } from '@core/api/types'
import {
  changeOnDevice,
  isInProgress,
  ON_DEVICE_ID,
  readOnDevice,
  withProvider,
} from '@core/llm/on-device'
import { messageOf } from '@core/util/errors'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

const POLL_MS = 400

/** The models on this computer. The host does the downloading, and this follows it. */
export const useOnDevice = defineStore('on-device', () => {
  const { hostFetch } = useServices()
  const data = useData()
  const { attempt, show } = useToasts()
  const status = shallowRef<OnDeviceStatus>()
  const problem = shallowRef<string>()
  const provider = computed(() => data.providers.find(({ id }) => id === ON_DEVICE_ID))
  const models = computed(() =>
    status.value ? withProvider(status.value.models, provider.value) : [],
  )
  const poll = useTimeoutFn(refresh, POLL_MS, { immediate: false })
  let latest = 0

  /** A slow answer to an earlier question must not undo a later one. */
  async function update(asking: Promise<OnDeviceStatus>): Promise<void> {
    const number = ++latest
    try {
      const fresh = await asking
      if (number !== latest) return
      for (const { name, title } of models.value.filter(isInProgress)) {
        const now = fresh.models.find((model) => model.name === name)
        if (now?.state === 'ready' && !now.error) show(`${title} is ready.`)
      }
      status.value = fresh
      problem.value = undefined
    } finally {
      if (models.value.some(isInProgress)) poll.start()
    }
  }

  async function refresh(): Promise<void> {
    await update(readOnDevice(hostFetch)).catch((error) => (problem.value = messageOf(error)))
  }

  const change = (action: 'get' | 'cancel' | 'remove', name: string): Promise<void> =>
    attempt(() => update(changeOnDevice(hostFetch, action, name)))

  // A `zod model` command changes the provider too.
  watch(() => JSON.stringify(provider.value), refresh)

  return { status, problem, models, refresh, change }
})
