<script setup lang="ts">
import type { Progress } from '@core/schema'
import { computed } from 'vue'
import { useNavigation } from '../state/navigation'
import { useLiveRow } from '../state/live-query'

const props = defineProps<{ progress: Progress; undelivered?: string }>()
const navigation = useNavigation()

/** Only a task in trouble reads a run, so a long list reads next to none. */
const run = useLiveRow('runs', () => {
  const { open, lastRun } = props.progress
  if (open[0]) return open[0].status === 'waiting' ? open[0].runId : null
  return lastRun?.status === 'failed' ? lastRun.runId : null
})

const trouble = computed(() => {
  const { id: taskId, trouble: deaf } = props.progress
  if (deaf && !run.value?.waiting)
    return {
      text: `Not listening. ${deaf}`,
      label: 'Edit',
      to: { drawer: 'form', taskId },
    } as const
  const { open, lastRun } = props.progress
  if (props.undelivered && lastRun && open.length === 0) {
    const to = { drawer: 'run', runId: lastRun.runId } as const
    return { text: props.undelivered, label: 'See the run', to }
  }
  if (!run.value) return undefined
  const { id: runId, waiting, error } = run.value
  if (waiting)
    return { text: waiting.asks[0]?.text, label: 'Review', to: { drawer: 'run', runId } } as const
  const text = error?.message
  if (error?.fix === 'providers' || error?.fix === 'tools')
    return { text, label: 'Open settings', to: { page: 'settings', section: error.fix } } as const
  return { text, label: 'See the run', to: { drawer: 'run', runId } } as const
})
</script>

<template>
  <div v-if="trouble" class="flex items-start gap-3">
    <p class="line-clamp-3 min-w-0 flex-1 break-words">{{ trouble.text }}</p>
    <button
      class="relative shrink-0 font-medium text-primary hover:underline touch:-m-3 touch:p-3"
      @click="navigation.go(trouble.to)"
    >
      {{ trouble.label }}
    </button>
  </div>
</template>
