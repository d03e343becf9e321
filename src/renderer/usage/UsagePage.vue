<script setup lang="ts">
import { ChartColumn } from '@lucide/vue'
import { computed, ref } from 'vue'
import { estimateMark, NO_USAGE, tokensOf } from '@core/llm/usage'
import { queries } from '@core/store/queries'
import { dayOf, formatMoney, formatTokens } from '@core/util/format'
import { useLiveScan } from '../state/live-query'
import { useNow } from '../state/now'
import EmptyState from '../ui/EmptyState.vue'
import PageFrame from '../ui/PageFrame.vue'
import SegmentedControl from '../ui/SegmentedControl.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import DailyBudget from './DailyBudget.vue'
import DayChart from './DayChart.vue'
import TaskBars from './TaskBars.vue'
import { byDay, byScope, emptyDays, totalOf, type Measure } from './totals'

const SPANS = ['7', '30', '90'].map((value) => ({ value, label: `${value} days` }))
const MEASURES = [
  { value: 'tokens', label: 'Tokens' },
  { value: 'cost', label: 'Cost' },
] as const

const span = ref('30')
const measure = ref<Measure>('tokens')
const now = useNow()
const today = computed(() => dayOf(now.value))
const calendar = computed(() => emptyDays(today.value, Number(span.value)))
const rows = useLiveScan(() =>
  queries.spendByDay({ from: calendar.value[0]?.day, to: today.value }),
)
const { loading } = rows
const days = computed(() => byDay(calendar.value, rows.value))
const scopes = computed(() => byScope(rows.value, measure.value))
const total = computed(() => totalOf(days.value))
const tiles = computed(() => [
  { label: 'Today', usage: totalOf(days.value.slice(-1)) },
  { label: 'Yesterday', usage: totalOf(days.value.slice(-2, -1)) },
  { label: `Last ${span.value} days`, usage: total.value },
])
</script>

<template>
  <PageFrame title="Usage" description="What your tasks and chats have used.">
    <template #actions>
      <SegmentedControl v-model="span" label="Period" :options="SPANS" />
    </template>
    <template v-if="tokensOf(total) > 0">
      <dl class="frame grid grid-cols-3 divide-x tabular-nums">
        <div v-for="{ label, usage } in tiles" :key="label" class="px-4 py-3 phone:px-3">
          <dt class="section-title">{{ label }}</dt>
          <dd class="mt-1 text-xl font-semibold tracking-tight">
            {{ estimateMark(usage) }}{{ formatTokens(tokensOf(usage)) }}
            <span class="text-sm font-normal tracking-normal text-muted">tokens</span>
          </dd>
          <dd class="text-xs text-muted">
            {{ usage.inputTokens.toLocaleString('en') }} in,
            {{ usage.outputTokens.toLocaleString('en') }} out
          </dd>
          <dd class="text-muted phone:text-xs">
            {{
              tokensOf(usage) && usage.costUsd === undefined
                ? 'No prices set'
                : estimateMark(usage) + formatMoney(usage.costUsd ?? 0)
            }}
            <template v-if="usage.cachedTokens">
              · {{ formatTokens(usage.cachedTokens) }} cached
            </template>
          </dd>
        </div>
      </dl>
      <SettingGroup title="By day">
        <template #actions>
          <SegmentedControl v-model="measure" label="Measure" :options="MEASURES" />
        </template>
        <DayChart :days="days" :measure="measure" />
      </SettingGroup>
      <SettingGroup
        title="By task"
        :description="
          total.estimated
            ? '~ marks an estimate: a call is under way or was interrupted, or its provider reported no usage.'
            : ''
        "
      >
        <TaskBars :totals="scopes" :measure="measure" />
      </SettingGroup>
    </template>
    <EmptyState
      v-else-if="!loading"
      class="frame"
      :icon="ChartColumn"
      :title="`Nothing used in the last ${span} days`"
      description="Tokens and costs appear here as soon as a model answers."
    />
    <DailyBudget :today="days.at(-1)?.tasks ?? NO_USAGE" />
  </PageFrame>
</template>
