<script setup lang="ts">
import { comparesNumbers } from '@core/harness/condition'
import { CONDITION_TESTS } from '@core/schema'
import { computed, useId } from 'vue'
import ModelPicker from '../providers/ModelPicker.vue'
import RoundsField from '../tools/RoundsField.vue'
import ToolPicker from '../tools/ToolPicker.vue'
import FormField from '../ui/FormField.vue'
import type { StepForm } from './draft'

const props = defineProps<{
  steps: StepForm[]
  needs: string[]
  fieldsOf(name: string): string[]
}>()
const step = defineModel<StepForm>({ required: true })
const fieldList = useId()

/** A name that no step has any longer stays on offer, so that it can be unticked. */
const others = computed(() => {
  const names = props.steps.filter((other) => other !== step.value).map(({ knownAs }) => knownAs)
  return [...new Set([...names, ...props.needs, step.value.when?.step ?? []].flat())]
})
const needed = computed({ get: () => props.needs, set: (names) => (step.value.needs = names) })
const tested = computed({
  get: () => step.value.when?.step ?? '',
  set(name) {
    const { when } = step.value
    step.value.when = name ? { test: 'contains', text: '', ...when, step: name } : null
  },
})
</script>

<template>
  <div class="grid gap-4 px-4 pt-1 pb-4 @lg:grid-cols-2">
    <fieldset v-if="others.length > 0" class="col-span-full min-w-0">
      <legend class="mb-1.5 font-medium">Waits for</legend>
      <div class="flex min-h-6 flex-wrap items-center gap-x-4 gap-y-1.5">
        <label v-for="name in others" :key="name" class="flex items-center gap-1.5">
          <input v-model="needed" type="checkbox" class="checkbox checkbox-xs" :value="name" />
          {{ name }}
        </label>
        <button v-if="step.needs" class="btn btn-ghost btn-xs" @click="step.needs = null">
          Follow the step above
        </button>
      </div>
    </fieldset>
    <FormField v-if="others.length > 0" v-slot="{ control }" label="Runs" class="col-span-full">
      <div class="flex flex-wrap gap-2">
        <select v-model="tested" v-bind="control" class="select w-48">
          <option value="">Always</option>
          <option v-for="name in others" :key="name" :value="name">Only if {{ name }}</option>
        </select>
        <template v-if="step.when">
          <input
            v-model="step.when.field"
            aria-label="Field to test"
            placeholder="Its whole output"
            class="input w-32 flex-1"
            :list="fieldList"
            spellcheck="false"
            autocapitalize="off"
          />
          <datalist :id="fieldList">
            <option v-for="field in fieldsOf(step.when.step)" :key="field" :value="field" />
          </datalist>
          <select v-model="step.when.test" aria-label="Test" class="select w-28">
            <option v-for="test in CONDITION_TESTS" :key="test" :value="test">
              {{ comparesNumbers({ test }) ? `is ${test}` : test }}
            </option>
          </select>
          <input
            v-model="step.when.text"
            :aria-label="comparesNumbers(step.when) ? 'Number to compare with' : 'Text to test for'"
            class="input w-32 flex-1"
          />
        </template>
      </div>
    </FormField>
    <FormField v-slot="{ control }" label="On error">
      <select v-model="step.onError" v-bind="control" class="select w-full">
        <option value="stop">Stop the run</option>
        <option value="continue">
          {{ step.forEach === null ? 'Continue' : 'Continue with the other items' }}
        </option>
      </select>
    </FormField>
    <template v-if="step.kind === 'agent'">
      <FormField v-slot="{ control }" label="Model">
        <ModelPicker v-model="step.model" v-bind="control" class="w-full" none="The run's model" />
      </FormField>
      <FormField v-slot="{ control }" label="Instructions" class="col-span-full">
        <textarea
          v-model="step.instructions"
          v-bind="control"
          class="textarea field-sizing-content max-h-48 min-h-14 w-full"
          placeholder="For this step alone, such as a role or a format"
        />
      </FormField>
      <RoundsField v-model="step.rounds" fallback="The run's" />
      <ToolPicker v-model="step.tools" class="col-span-full" />
    </template>
  </div>
</template>
