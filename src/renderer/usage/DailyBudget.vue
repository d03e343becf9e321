<script setup lang="ts">
import { dailyBudgetWarning } from '@core/agent/budget-warning'
import { estimateMark } from '@core/llm/usage'
import type { Budget, Usage } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { decimalText, orError, parseLimit } from '@core/transfer/values'
import { InputError } from '@core/util/errors'
import { computedAsync } from '@vueuse/core'
import { reactive } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import WarningLine from '../ui/WarningLine.vue'
import { amountOf, formatAmount, type Measure } from './totals'

const props = defineProps<{ today: Usage }>()
const services = useServices()
const data = useData()
const { attempt } = useToasts()
const errors = reactive<Partial<Record<keyof Budget, string>>>({})

const LIMITS = [
  { unit: 'tokens', measure: 'tokens', label: 'Tokens a day' },
  { unit: 'usd', measure: 'cost', label: 'Dollars a day' },
] as const

const warning = computedAsync(() =>
  data.settings.dailyBudget.usd === undefined ? undefined : dailyBudgetWarning(services),
)

function usedOf(unit: keyof Budget, measure: Measure): string {
  const limit = data.settings.dailyBudget[unit]
  const of = limit ? ` of ${formatAmount(limit, measure)}` : ''
  const used = formatAmount(amountOf(props.today, measure), measure)
  return `${estimateMark(props.today)}${used}${of} used today.`
}

async function set(unit: keyof Budget, event: Event): Promise<void> {
  const limit = orError(() => parseLimit(unit, (event.target as HTMLInputElement).value))
  errors[unit] = limit instanceof InputError ? limit.message : undefined
  if (limit instanceof InputError) return
  const dailyBudget = { ...data.settings.dailyBudget, [unit]: limit }
  await attempt(() => updateSettings(services.store, { dailyBudget }))
}
</script>

<template>
  <SettingGroup
    title="Daily budget for all tasks"
    description="Once it is spent, runs stop until midnight. Chat is never stopped."
  >
    <SettingRow
      v-for="{ unit, measure, label } in LIMITS"
      :key="unit"
      v-slot="{ control }"
      :label="label"
      :hint="usedOf(unit, measure)"
      :error="errors[unit]"
    >
      <input
        v-bind="control"
        class="input w-36 tabular-nums"
        placeholder="No limit"
        :defaultValue.prop="decimalText(data.settings.dailyBudget[unit])"
        @change="set(unit, $event)"
      />
    </SettingRow>
    <WarningLine v-if="warning" class="px-4 py-3">{{ warning }}</WarningLine>
  </SettingGroup>
</template>
