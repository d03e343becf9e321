<script setup lang="ts">
import { CalendarClock, TriangleAlert } from '@lucide/vue'
import { computedAsync, refDebounced } from '@vueuse/core'
import { computed } from 'vue'
import { forecastOf } from '@core/agent/forecast'
import { malformedTiming } from '@core/schedule/check'
import { describeInstant } from '@core/schedule/describe'
import { upcoming } from '@core/schedule/next'
import { describeTiming } from '@core/tasks/triggers'
import { MINUTE_MS } from '@core/util/clock'
import { formatMoney, formatTokens, plural } from '@core/util/format'
import { useData } from '../../state/data'
import { useNow } from '../../state/now'
import { useServices } from '../../state/services'
import { useForm } from './task-form'

const services = useServices()
const data = useData()
const now = useNow()
const { fields, draft, timingAt } = useForm()

const preview = computed(() => {
  const timing = timingAt(now.value)
  if (malformedTiming(timing).length > 0) return undefined
  const times = upcoming(timing, now.value, 3)
  if (times.length === 0 && fields.mode !== 'after') return undefined
  const [first = 0, second = Infinity] = times
  const secondsOf = (at: number): string =>
    second - first < MINUTE_MS ? new Date(at).toISOString().slice(16, 19) : ''
  return {
    sentence: describeTiming(timing, { taskName: data.taskById.get(fields.after)?.name }),
    dates:
      fields.mode === 'once'
        ? []
        : times.map((at) => describeInstant(at, timing.timeZone) + secondsOf(at)),
  }
})

const settled = refDebounced(draft, 200)
// Without a forecast the form still works, and whatever is wrong is named on saving or by a run.
const forecast = computedAsync(() => forecastOf(services, settled.value).catch(() => undefined))

const outlay = computed(() => {
  if (!forecast.value) return undefined
  const { runs, tokens, costUsd } = forecast.value
  const cost = costUsd ? ` · ${formatMoney(costUsd)}` : ''
  const runCount = plural(runs, draft.value.watch ? 'check' : 'run')
  return `${runCount} a month · ${draft.value.watch ? 'up to' : 'about'} ${formatTokens(tokens)} tokens${cost}`
})
</script>

<template>
  <section v-if="preview" aria-label="Preview" class="frame divide-y bg-canvas tabular-nums">
    <div class="flex gap-2.5 px-3 py-2.5">
      <CalendarClock class="mt-0.5 text-primary" />
      <div class="min-w-0">
        <p class="font-medium break-words" aria-live="polite">{{ preview.sentence }}</p>
        <ol v-if="preview.dates.length > 0" class="mt-1 text-xs/5 text-muted">
          <li v-for="(date, place) in preview.dates" :key="place">{{ date }}</li>
        </ol>
      </div>
    </div>
    <div v-if="outlay" class="flex flex-col gap-1 px-3 py-2 text-xs">
      <p class="pl-6.5 text-muted">
        {{ outlay }}{{ forecast?.basis === 'past' ? ', by its last runs' : '' }}
      </p>
      <p v-if="forecast?.tooFrequent" class="flex gap-2.5 text-warning">
        <TriangleAlert />
        That is very often, and each run calls the model. Set a budget, or watch for a change.
      </p>
    </div>
  </section>
</template>
