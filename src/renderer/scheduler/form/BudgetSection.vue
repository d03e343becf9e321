<script setup lang="ts">
import { computedAsync, refDebounced } from '@vueuse/core'
import { taskBudgetWarning } from '@core/agent/budget-warning'
import { describeBudgets } from '@core/tasks/draft'
import { formatMoney, plural } from '@core/util/format'
import { useServices } from '../../state/services'
import WarningLine from '../../ui/WarningLine.vue'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const SPANS = [
  { budget: 'runBudget', span: 'a run' },
  { budget: 'dailyBudget', span: 'a day' },
] as const
/** `describe` shows how what was typed has been read. */
const UNITS = [
  { unit: 'tokens', label: 'Tokens', describe: (count: number): string => plural(count, 'token') },
  { unit: 'usd', label: 'Dollars', describe: formatMoney },
] as const

const services = useServices()
const { fields, errors, draft } = useForm()
const settled = refDebounced(draft, 200)
const warning = computedAsync(() => taskBudgetWarning(services, settled.value))
</script>

<template>
  <div>
    <FoldedSection
      :title="fields.command === undefined ? 'Budget and deadline' : 'Deadline'"
      :note="describeBudgets(draft)"
      :has-error="!!(errors.runBudget ?? errors.dailyBudget ?? errors.deadline)"
    >
      <div
        v-for="{ budget, span } in fields.command === undefined ? SPANS : []"
        :key="budget"
        class="grid grid-cols-2 items-start gap-3"
      >
        <InputField
          v-for="{ unit, label, describe } in UNITS"
          :key="unit"
          v-model="fields[budget][unit]"
          placeholder="No limit"
          :label="`${label} ${span}`"
          :hint="draft[budget][unit] ? describe(draft[budget][unit] ?? 0) : undefined"
          :error="errors[`${budget}.${unit}`]"
        />
      </div>
      <InputField
        v-model="fields.deadlineMinutes"
        label="Deadline in minutes"
        hint="Only time spent running counts."
        :error="errors.deadline"
      />
    </FoldedSection>
    <WarningLine v-if="warning" class="px-4 pb-4">{{ warning }}</WarningLine>
  </div>
</template>
