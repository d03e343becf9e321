<script setup lang="ts">
import { computed, ref } from 'vue'
import { describeVersion } from '@core/runs/report'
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

const firstOfVersion = computed(() => {
  const real = taskId ? runs.value.filter(({ plan, rehearsal }) => plan && !rehearsal) : []
  const first = real.filter((run, place) => {
    const before = real[place + 1]
    return before && describeVersion(before) !== describeVersion(run)
  })
  return new Set(first.map(({ id }) => id))
})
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
        <p
          v-if="firstOfVersion.has(run.id)"
          class="flex items-center gap-2 px-2.5 py-1 text-xs text-muted"
        >
          <span class="h-px flex-1 bg-line" />{{ describeVersion(run) }} begins<span
            class="h-px flex-1 bg-line"
          />
        </p>
      </li>
    </ul>
    <slot v-else-if="!loading" />
    <button v-if="runs.length === limit" class="btn mx-2.5 mt-2 btn-sm" @click="limit += PAGE">
      Show older runs
    </button>
  </div>
</template>
