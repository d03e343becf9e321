<script setup lang="ts">
import { CalendarClock } from '@lucide/vue'
import { computedAsync } from '@vueuse/core'
import { computed, reactive } from 'vue'
import { UNTIL_RESUMED } from '@core/schema'
import { MINUTE_MS } from '@core/util/clock'
import { formatClock, formatDay, plural } from '@core/util/format'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { useNow } from '../state/now'
import EmptyState from '../ui/EmptyState.vue'
import { runsThatDay, weekOf, type Day } from './week'

const SHOWN_A_DAY = 12

const data = useData()
const navigation = useNavigation()
const now = useNow()
const opened = reactive(new Set<number>())

// Every run rewrites its task's progress. The week is worked out again only when this set changes.
const activeIds = computed(() =>
  data.tasks.flatMap(({ id }) => (data.progress.get(id)?.nextDueAt ? [id] : [])).join(' '),
)
const minute = computed(() => now.value - (now.value % MINUTE_MS))
const isPaused = computed(() => data.settings.pausedUntil === UNTIL_RESUMED)

const days = computedAsync(async () => {
  if (isPaused.value) return []
  const tasks = activeIds.value.split(' ').flatMap((id) => data.taskById.get(id) ?? [])
  const afterMs = Math.max(minute.value, data.settings.pausedUntil ?? 0)
  const week = await weekOf(tasks, minute.value, afterMs)
  return week.filter((day) => day.entries.length > 0)
})

const shown = ({ startAt, entries }: Day): (Day['entries'][number] & { count: number })[] =>
  entries
    .slice(0, opened.has(startAt) ? undefined : SHOWN_A_DAY)
    .map((entry) => ({ ...entry, count: runsThatDay(entry) }))
</script>

<template>
  <div class="flex flex-col gap-4">
    <section v-for="{ startAt, entries } in days" :key="startAt">
      <h2 class="section-title px-2.5 pb-1">{{ formatDay(startAt, minute) }}</h2>
      <button
        v-for="{ task, firstAt, count } in shown({ startAt, entries })"
        :key="task.id"
        class="flex h-8 w-full items-center gap-3 rounded-box px-2.5 text-left hover:bg-hover touch:h-11"
        @click="navigation.go({ drawer: 'task', taskId: task.id })"
      >
        <time class="text-muted">{{ formatClock(firstAt) }}</time>
        <span class="min-w-0 flex-1 truncate font-medium">{{ task.name }}</span>
        <span v-if="count > 1" class="text-xs text-muted">{{ plural(count, 'run') }}</span>
      </button>
      <button
        v-if="entries.length > SHOWN_A_DAY && !opened.has(startAt)"
        class="btn btn-ghost text-muted btn-sm"
        @click="opened.add(startAt)"
      >
        Show {{ plural(entries.length - SHOWN_A_DAY, 'more task') }}
      </button>
    </section>
    <EmptyState
      v-if="days?.length === 0"
      :icon="CalendarClock"
      :title="isPaused ? 'All tasks are paused' : 'Nothing is due this week'"
    />
  </div>
</template>
