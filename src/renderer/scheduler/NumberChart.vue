<script setup lang="ts">
import { computed } from 'vue'
import type { WatchSource } from '@core/schema'
import { formatClock, formatDate, formatExact } from '@core/util/format'
import { DAY_MS } from '@core/util/clock'

/** `points` has a watched number each time that it changed, and it was last seen at `until`. */
const props = defineProps<{ points: [number, number][]; until: number; source: WatchSource }>()

const format = (value: number): string =>
  value.toLocaleString(undefined, { maximumFractionDigits: 8 })

const chart = computed(() => {
  const { points, source } = props
  const limits = (['below', 'above'] as const).flatMap((side) => {
    const value = source[side]
    return value === undefined ? [] : { side, value }
  })
  const values = points.map(([, value]) => value)
  const scale = [...values, ...limits.map(({ value }) => value)]
  const [low, high] = [Math.min(...scale), Math.max(...scale)]
  const [from = 0] = points[0] ?? []
  const to = Math.max(props.until, ...points.map(([at]) => at))
  const x = (at: number): number => (to > from ? (100 * (at - from)) / (to - from) : 0)
  const y = (value: number): number => (high > low ? (100 * (high - value)) / (high - low) : 50)
  const latest = values.at(-1) ?? 0
  const when = (at: number): string => (to - from < DAY_MS ? formatClock(at) : formatDate(at, to))
  return {
    // In steps, since nothing is known of the time between two checks.
    path: `M0 ${y(values[0] ?? 0)}${points.map(([at, value]) => `H${x(at)}V${y(value)}`).join('')}H100`,
    limits: limits.map(({ side, value }) => ({
      side,
      text: `${side} ${format(value)}`,
      y: y(value),
    })),
    spans: points.map(([at, value], index) => ({
      x: x(at),
      width: (index === points.length - 1 ? 100 : x(points[index + 1]?.[0] ?? to)) - x(at),
      title: `${format(value)} from ${formatExact(at)}`,
    })),
    latest: { text: format(latest), y: y(latest) },
    range: `Lowest ${format(Math.min(...values))}, highest ${format(Math.max(...values))}`,
    from: when(from),
    to: when(to),
  }
})
</script>

<template>
  <figure class="frame flex flex-col gap-3 p-3 tabular-nums">
    <figcaption class="flex flex-wrap items-baseline justify-between gap-x-3">
      <span class="text-lg font-semibold">{{ chart.latest.text }}</span>
      <span class="text-xs text-muted">{{ chart.range }}</span>
    </figcaption>
    <div class="relative h-16">
      <svg
        role="img"
        :aria-label="`The watched number from ${chart.from} to ${chart.to}. ${chart.range}.`"
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        class="size-full overflow-visible fill-none"
      >
        <path
          v-for="limit in chart.limits"
          :key="limit.side"
          :d="`M0 ${limit.y}H100`"
          class="stroke-warning"
          stroke-dasharray="3 3"
          vector-effect="non-scaling-stroke"
        />
        <path
          :d="chart.path"
          class="stroke-primary"
          stroke-width="1.5"
          stroke-linejoin="round"
          vector-effect="non-scaling-stroke"
        />
        <rect
          v-for="({ x, width, title }, index) in chart.spans"
          :key="index"
          v-bind="{ x, width }"
          height="100"
          class="fill-transparent hover:fill-primary/10"
        >
          <title>{{ title }}</title>
        </rect>
      </svg>
      <span
        class="absolute -right-0.75 size-1.5 -translate-y-1/2 rounded-full bg-primary"
        :style="{ top: `${chart.latest.y}%` }"
      />
    </div>
    <p class="flex justify-between gap-3 text-xs text-muted">
      <span>{{ chart.from }}</span>
      <span v-if="chart.limits.length > 0" class="text-warning">
        Reports {{ chart.limits.map(({ text }) => text).join(' or ') }}
      </span>
      <span>{{ chart.to }}</span>
    </p>
  </figure>
</template>
