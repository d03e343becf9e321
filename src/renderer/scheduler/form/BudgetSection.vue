<script setup lang="ts">
import { describeBudgets } from '../budget-words'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const SPANS = [
  { budget: 'runBudget', span: 'a run' },
  { budget: 'dailyBudget', span: 'a day' },
] as const

const { fields, errors, draft } = useForm()
const limit = { type: 'number', min: 0, step: 'any', placeholder: 'No limit' }
</script>

<template>
  <FoldedSection
    title="Budget and deadline"
    :note="describeBudgets(draft)"
    :has-error="!!(errors.runBudget ?? errors.dailyBudget ?? errors.deadline)"
  >
    <div v-for="{ budget, span } in SPANS" :key="budget" class="grid grid-cols-2 gap-x-3 gap-y-1.5">
      <InputField
        v-model="fields[budget].tokens"
        v-bind="limit"
        :label="`Tokens ${span}`"
        :aria-invalid="!!errors[budget]"
      />
      <InputField
        v-model="fields[budget].usd"
        v-bind="limit"
        :label="`Dollars ${span}`"
        :aria-invalid="!!errors[budget]"
      />
      <p v-if="errors[budget]" role="alert" class="col-span-2 text-xs text-error">
        {{ errors[budget] }}
      </p>
    </div>
    <InputField
      v-model="fields.deadlineMinutes"
      label="Deadline in minutes"
      type="number"
      min="1"
      hint="Only time spent running counts."
      :error="errors.deadline"
    />
  </FoldedSection>
</template>
