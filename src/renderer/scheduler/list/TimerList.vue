<script setup lang="ts">
import { AlarmClock, X } from '@lucide/vue'
import { cancelTimer } from '@core/actions/timers'
import { describeDuration } from '@core/schedule/describe'
import type { Timer } from '@core/schema'
import { queries } from '@core/store/queries'
import { formatRelative } from '@core/util/format'
import { useData } from '../../state/data'
import { useLiveScan } from '../../state/live-query'
import { useNow } from '../../state/now'
import { useServices } from '../../state/services'
import IconButton from '../../ui/IconButton.vue'
import { useToasts } from '../../ui/toasts'

const services = useServices()
const data = useData()
const now = useNow()
const { attempt } = useToasts()
const timers = useLiveScan(() => queries.timersByDueTime())

function describe({ everyMs, taskId = '' }: Timer): string {
  const repeat = everyMs === null ? 'Once' : `Every ${describeDuration(everyMs)}`
  const task = data.taskById.get(taskId)
  return task ? `${repeat} · set by ${task.name}` : repeat
}
</script>

<template>
  <section
    v-if="timers.length > 0"
    aria-label="Timers"
    class="mt-auto flex max-h-1/3 shrink-0 flex-col border-t"
  >
    <h3 class="section-title px-4 pt-3 pb-1">
      Timers <span class="ml-1 font-normal tabular-nums">{{ timers.length }}</span>
    </h3>
    <ul class="relative overflow-y-auto pb-2">
      <li
        v-for="timer in timers"
        :key="timer.id"
        class="flex items-center gap-2.5 py-1.5 pr-3 pl-4"
      >
        <AlarmClock class="mt-0.5 self-start text-muted" />
        <div class="min-w-0 flex-1">
          <p class="truncate font-medium" :title="timer.message">{{ timer.message }}</p>
          <p class="truncate text-xs text-muted">{{ describe(timer) }}</p>
        </div>
        <span class="shrink-0 text-xs text-muted tabular-nums">
          {{ formatRelative(timer.dueAt, now) }}
        </span>
        <IconButton
          :icon="X"
          label="Cancel timer"
          @click="attempt(() => cancelTimer(services, timer.id))"
        />
      </li>
    </ul>
  </section>
</template>
