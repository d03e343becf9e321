import { useIntervalFn } from '@vueuse/core'
import { defineStore } from 'pinia'
import { computed, reactive, ref, watch } from 'vue'
import { TICKS_CHANNEL, type LocalRunner, type Tick } from '../background/runner'
import { useData } from './data'
import { useServices } from './services'

const SILENT_MS = 10_000

/** Who is running tasks now, and when they can run at all. */
export const useRunners = defineStore('runners', () => {
  const { clock, desktop, server } = useServices()
  const data = useData()
  const openedAt = clock.now()

  const lastTickAt = reactive<Record<LocalRunner, number | null>>({ page: null, worker: null })
  new BroadcastChannel(TICKS_CHANNEL).onmessage = (event: MessageEvent<Tick>) =>
    (lastTickAt[event.data.runner] = event.data.at)

  const mainRuns = ref(Boolean(desktop) && data.settings.alwaysOn)
  if (desktop) {
    const ask = async (): Promise<void> => void (mainRuns.value = (await desktop.status()).alwaysOn)
    useIntervalFn(ask, 5_000, { immediateCallback: true })
    watch(() => data.settings.alwaysOn, ask)
  }

  const active = computed((): LocalRunner | 'main' | 'daemon' => {
    if (server) return 'daemon'
    if (mainRuns.value) return 'main'
    const silentMs = (lastTickAt.page ?? openedAt) - (lastTickAt.worker ?? openedAt)
    return silentMs < SILENT_MS ? 'worker' : 'page'
  })

  /** False while `zod web`, which reaches the providers and tools, is not running. */
  const hostReachable = ref(true)

  const whenTasksRun = computed(() => {
    if (server) return 'Runs on the server, with every browser closed too'
    if (!hostReachable.value) return 'Nothing can run until zod web is started again'
    if (mainRuns.value) return 'Runs with the window open or closed'
    return desktop ? 'Runs while Zod is open' : 'Runs while a Zod tab is open'
  })

  return { active, lastTickAt, hostReachable, whenTasksRun }
})
