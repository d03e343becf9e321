<script setup lang="ts">
import type { Budget, Usage } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { reactive } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import { amountOf, formatAmount, type Measure } from './totals'

const props = defineProps<{ today: Usage }>()
const { store } = useServices()
const data = useData()
const { attempt } = useToasts()
const errors = reactive<Partial<Record<keyof Budget, string>>>({})

const LIMITS = [
  { unit: 'tokens', measure: 'tokens', label: 'Tokens a day', step: '1', note: '' },
  {
    unit: 'usd',
    measure: 'cost',
    label: 'Dollars a day',
    step: 'any',
    note: ' Counts only models that have prices or report a cost.',
  },
] as const

function usedOf(unit: keyof Budget, measure: Measure): string {
  const limit = data.settings.dailyBudget[unit]
  const of = limit ? ` of ${formatAmount(limit, measure)}` : ''
  return `${formatAmount(amountOf(props.today, measure), measure)}${of} used today.`
}

async function set(unit: keyof Budget, event: Event): Promise<void> {
  const { value, validity } = event.target as HTMLInputElement
  const limit = value === '' ? undefined : Number(value)
  const isUsable = validity.valid && limit !== 0
  const number = unit === 'tokens' ? 'a whole number' : 'an amount'
  errors[unit] = isUsable ? undefined : `Enter ${number} above zero, or nothing for no limit.`
  if (!isUsable) return
  const dailyBudget = { ...data.settings.dailyBudget, [unit]: limit }
  await attempt(() => updateSettings(store, { dailyBudget }))
}
</script>

<template>
  <SettingGroup
    title="Daily budget for all tasks"
    description="Once it is spent, runs stop until midnight. Chat is never stopped."
  >
    <SettingRow
      v-for="{ unit, measure, label, step, note } in LIMITS"
      :key="unit"
      v-slot="{ control }"
      :label="label"
      :hint="usedOf(unit, measure) + note"
      :error="errors[unit]"
    >
      <input
        v-bind="control"
        type="number"
        min="0"
        :step="step"
        class="input w-36 tabular-nums"
        placeholder="No limit"
        :defaultValue.prop="String(data.settings.dailyBudget[unit] ?? '')"
        @change="set(unit, $event)"
      />
    </SettingRow>
  </SettingGroup>
</template>
