<script setup lang="ts">
import type { Destination } from '@core/schema/destination'
import type { RunError } from '@core/schema'
import { computed } from 'vue'
import AlertCard from '../cards/AlertCard.vue'
import { useData } from '../state/data'
import { useLiveRow } from '../state/live-query'
import { useNavigation } from '../state/navigation'

const FIXES: Record<NonNullable<RunError['fix']>, { label: string; place: Destination }> = {
  providers: { label: 'Open model settings', place: { page: 'settings', section: 'providers' } },
  tools: { label: 'Open tool settings', place: { page: 'settings', section: 'tools' } },
  budget: { label: 'Open usage', place: { page: 'usage' } },
}

const { error, runId } = defineProps<{ error: RunError; runId: string }>()
const navigation = useNavigation()
const data = useData()
const run = useLiveRow('runs', () => (error.inTask ? runId : null))
const fix = computed((): (typeof FIXES)['budget'] | undefined => {
  if (!error.inTask) return error.fix && FIXES[error.fix]
  const task = data.taskById.get(run.value?.taskId ?? '')
  return task && { label: "Edit the task's budget", place: { drawer: 'form', taskId: task.id } }
})
</script>

<template>
  <AlertCard title="Failed">
    <p class="whitespace-pre-wrap">{{ error.message }}</p>
    <div class="mt-2 flex flex-wrap gap-2 empty:hidden">
      <button v-if="fix" class="btn btn-sm" @click="navigation.go(fix.place)">
        {{ fix.label }}
      </button>
      <slot />
    </div>
  </AlertCard>
</template>
