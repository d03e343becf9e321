<script setup lang="ts">
import { computed, ref } from 'vue'
import { queries } from '@core/store/queries'
import { formatDay } from '@core/util/format'
import { useLiveScan } from '../state/live-query'
import { useNow } from '../state/now'
import RunRow from './RunRow.vue'

const PAGE = 40

const FILTERS = {
  activity: queries.taskRuns,
  unread: queries.unreadRuns,
  failed: queries.failedTaskRuns,
}

const { filter = 'activity', taskId } = defineProps<{
  filter?: keyof typeof FILTERS
  taskId?: string
}>()
const now = useNow()
const limit = ref(PAGE)

const runs = useLiveScan(() => {
  const range = { reverse: true, limit: limit.value }
  return taskId ? queries.runsOfTask(taskId, range) : FILTERS[filter](range)
})

const { loading } = runs
const today = computed(() => new Date(now.value).setHours(0, 0, 0, 0))
const days = computed(() => runs.value.map((run) => formatDay(run.createdAt, today.value)))
</script>

<template>
  <div :aria-busy="loading">
    <ul v-if="runs.length > 0" aria-label="Runs">
      <li v-for="(run, place) in runs" :key="run.id">
        <p
          v-if="days[place] !== (days[place - 1] ?? (taskId && 'Today'))"
          class="section-title px-2.5 pb-1"
          :class="{ 'pt-4': place > 0 }"
        >
          {{ days[place] }}
        </p>
        <RunRow :run="run" :untitled="!!taskId" />
      </li>
    </ul>
    <slot v-else-if="!loading" />
    <button v-if="runs.length === limit" class="btn mx-2.5 mt-2 btn-sm" @click="limit += PAGE">
      Show older runs
    </button>
  </div>
</template>
