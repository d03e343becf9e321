<script setup lang="ts">
import { DEFAULT_AT_ONCE, DEFAULT_MAX_ITEMS } from '@core/harness/items'
import { computed } from 'vue'
import FormField from '../ui/FormField.vue'
import SegmentedControl from '../ui/SegmentedControl.vue'
import type { StepForm } from './draft'
import OutputFields from './OutputFields.vue'
import TemplateField from './TemplateField.vue'

const REPEATS = [
  { value: 'once', label: 'Once' },
  { value: 'each', label: 'For each item' },
] as const

const { lists } = defineProps<{ lists: string[] }>()
const step = defineModel<StepForm>({ required: true })

const repeats = computed({
  get: () => (step.value.forEach === null ? 'once' : 'each'),
  set: (choice) => (step.value.forEach = choice === 'each' ? `{{${lists[0]}}}` : null),
})
</script>

<template>
  <div class="flex flex-col gap-4 px-4 pt-1 pb-4">
    <div class="flex flex-col gap-2">
      <div class="flex flex-wrap items-center justify-between gap-2">
        <span class="font-medium">Repeats</span>
        <SegmentedControl v-model="repeats" label="Repeats" :options="REPEATS" />
      </div>
      <template v-if="step.forEach !== null">
        <TemplateField
          v-model="step.forEach"
          label="List"
          placeholder="A list from an earlier step, or one item a line"
          :variables="lists"
          mono
          replaces
        />
        <div class="grid grid-cols-2 gap-4">
          <FormField v-slot="{ control }" label="Most items" hint="A longer list is refused.">
            <input
              v-model="step.maxItems"
              v-bind="control"
              inputmode="numeric"
              class="input w-full"
              :placeholder="`${DEFAULT_MAX_ITEMS}`"
            />
          </FormField>
          <FormField v-slot="{ control }" label="At a time">
            <input
              v-model="step.atOnce"
              v-bind="control"
              inputmode="numeric"
              class="input w-full"
              :placeholder="step.kind === 'tool' ? 'Automatic' : `${DEFAULT_AT_ONCE}`"
            />
          </FormField>
        </div>
      </template>
    </div>
    <OutputFields v-model="step.output" :is-agent="step.kind === 'agent'" />
  </div>
</template>
