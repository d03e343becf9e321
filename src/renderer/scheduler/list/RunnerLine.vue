<script setup lang="ts">
import { Pause } from '@lucide/vue'
import { computed } from 'vue'
import { UNTIL_RESUMED } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { HOUR_MS } from '@core/util/clock'
import { formatDate } from '@core/util/format'
import { useData } from '../../state/data'
import { useNow } from '../../state/now'
import { useRunners } from '../../state/runners'
import { useServices } from '../../state/services'
import AppMenu from '../../ui/AppMenu.vue'
import { useToasts } from '../../ui/toasts'

const { store, clock } = useServices()
const data = useData()
const runners = useRunners()
const now = useNow()
const { attempt } = useToasts()

const pause = computed(() => {
  const until = data.settings.pausedUntil ?? 0
  if (until <= now.value) return undefined
  if (data.settings.moved) return 'Paused, since your tasks moved to another computer'
  return `Paused until ${until === UNTIL_RESUMED ? 'you resume' : formatDate(until, now.value)}`
})

const load = computed(() => {
  const running = data.openRuns.filter((run) => run.status === 'running' && run.trigger !== 'chat')
  return running.length > 0 ? ` · ${running.length} of ${data.settings.maxActiveRuns} running` : ''
})

const pauseUntil = (pausedUntil: number | null): Promise<void> =>
  updateSettings(store, { pausedUntil })

const choices = [
  { label: 'For an hour', run: () => pauseUntil(clock.now() + HOUR_MS) },
  { label: 'Until I resume', run: () => pauseUntil(UNTIL_RESUMED) },
]
</script>

<template>
  <div
    class="flex min-h-9 shrink-0 items-center border-b py-1.5 pr-2.5 pl-4 text-xs"
    :class="pause ? 'bg-warning/6 text-warning' : 'text-muted'"
  >
    <p class="min-w-0 flex-1">{{ pause ?? runners.whenTasksRun }}{{ load }}</p>
    <button v-if="pause" class="btn btn-xs" @click="attempt(() => pauseUntil(null))">Resume</button>
    <AppMenu v-else-if="data.tasks.length > 0" label="Pause all" :items="choices">
      <button class="btn btn-ghost px-1 text-muted btn-xs">
        <Pause class="size-3" />Pause all
      </button>
    </AppMenu>
  </div>
</template>
