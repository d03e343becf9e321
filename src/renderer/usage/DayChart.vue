<script setup lang="ts">
import { computed, ref } from 'vue'
import { formatUsage } from '@core/llm/usage'
import { formatDay } from '@core/util/format'
import { amountOf, formatAmount, totalOf, type DayTotal, type Measure } from './totals'

const props = defineProps<{ days: DayTotal[]; measure: Measure }>()
const pointed = ref<string>()

const PARTS = [
  { part: 'chat', label: 'Chat', colour: 'bg-primary/40' },
  { part: 'tasks', label: 'Tasks', colour: 'bg-primary' },
] as const

/** A round number at or above the highest bar. */
const top = computed(() => {
  const highest = Math.max(...props.days.map((day) => amountOf(totalOf([day]), props.measure)))
  if (highest === 0) return 1
  const step = 10 ** Math.floor(Math.log10(highest))
  return Math.ceil(highest / step) * step
})

const nameOf = (day?: DayTotal): string =>
  day ? formatDay(day.at, props.days.at(-1)?.at ?? day.at) : ''
const describe = (day: DayTotal): string =>
  `${nameOf(day)}: ${formatUsage(totalOf([day])) || 'nothing'}`
const caption = computed(() => props.days.find(({ day }) => day === pointed.value))
</script>

<template>
  <figure class="flex flex-col gap-4 p-4">
    <figcaption class="flex items-center gap-4 text-xs text-muted">
      <span v-for="{ label, colour } in PARTS" :key="label" class="flex items-center gap-1.5">
        <span class="size-2 rounded-xs" :class="colour" />{{ label }}
      </span>
      <span class="ml-auto text-base-content tabular-nums">{{ caption && describe(caption) }}</span>
    </figcaption>
    <div class="grid grid-cols-[auto_1fr] gap-x-2 gap-y-1.5 text-xs text-muted tabular-nums">
      <div aria-hidden="true" class="-my-2 flex flex-col justify-between text-right">
        <span v-for="share in [1, 0.5, 0]" :key="share">
          {{ formatAmount(top * share, measure) }}
        </span>
      </div>
      <div class="relative h-44 border-y">
        <div class="absolute inset-x-0 top-1/2 border-t border-dashed" />
        <ul
          aria-label="Use by day"
          class="relative flex h-full"
          @pointerleave="pointed = undefined"
        >
          <li
            v-for="day in days"
            :key="day.day"
            class="flex min-w-0 flex-1 flex-col items-center justify-end hover:bg-hover"
            @pointerenter="pointed = day.day"
          >
            <span class="sr-only">{{ describe(day) }}</span>
            <span
              v-for="{ part, colour } in PARTS"
              :key="part"
              class="w-2/3 max-w-12"
              :class="colour"
              :style="{ height: `${(100 * amountOf(day[part], measure)) / top}%` }"
            />
          </li>
        </ul>
      </div>
      <div aria-hidden="true" class="col-start-2 flex justify-between">
        <span>{{ nameOf(days[0]) }}</span>
        <span>{{ nameOf(days.at(-1)) }}</span>
      </div>
    </div>
  </figure>
</template>
