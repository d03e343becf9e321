<script setup lang="ts">
import { describeChecks } from '@core/runs/checks'
import FoldedSection from './FoldedSection.vue'
import InputField from './InputField.vue'
import LinesField from './LinesField.vue'
import { useForm } from './task-form'

const { fields, errors, draft } = useForm()
</script>

<template>
  <FoldedSection title="Checks" :note="describeChecks(draft.checks)" :has-error="!!errors.checks">
    <p class="text-xs text-muted">A run that fails a check is flagged. Capitals do not count.</p>
    <LinesField
      v-model="fields.checks.contains"
      label="The answer contains"
      placeholder="One text on each line"
    />
    <LinesField
      v-model="fields.checks.lacks"
      label="The answer does not contain"
      placeholder="One text on each line"
    />
    <div class="grid grid-cols-2 gap-3">
      <InputField
        v-model="fields.checks.minLength"
        label="Fewest characters"
        placeholder="No limit"
        inputmode="numeric"
      />
      <InputField
        v-model="fields.checks.maxLength"
        label="Most characters"
        placeholder="No limit"
        inputmode="numeric"
      />
    </div>
    <InputField
      v-if="fields.command === undefined"
      v-model="fields.checks.calls"
      label="Tools that it calls"
      placeholder="fetch_url, write_file"
      autocapitalize="off"
    />
    <p v-if="errors.checks" role="alert" class="text-xs text-error">{{ errors.checks }}</p>
  </FoldedSection>
</template>
