<script setup lang="ts">
import { describeCondition } from '@core/harness/condition'
import type { HarnessStep } from '@core/schema'
import { parseObject } from '@core/util/json'
import { ArrowDown, ArrowUp, Trash } from '@lucide/vue'
import { computed, watch } from 'vue'
import IconButton from '../ui/IconButton.vue'
import type { StepForm } from './draft'
import { describeList, STEP_KINDS } from './kinds'
import { fieldsIn } from './output-fields'
import StepData from './StepData.vue'
import StepOptions from './StepOptions.vue'
import StepSection from './StepSection.vue'
import TemplateField from './TemplateField.vue'
import ToolStep from './ToolStep.vue'
import { variablesAt } from './variables'

/** `draft` has the same steps as they would be saved. */
const props = defineProps<{ steps: StepForm[]; draft: HarnessStep[]; problems: string[] }>()
const emit = defineEmits<{ rename: []; move: [by: number]; remove: [] }>()
const step = defineModel<StepForm>({ required: true })
watch(
  () => step.value.name,
  () => emit('rename'),
)

const index = computed(() => props.steps.indexOf(step.value))
const above = computed(() => props.steps.slice(0, index.value).map(({ knownAs }) => knownAs))
const needs = computed(() => step.value.needs ?? above.value.slice(-1))
const variables = computed(() => variablesAt(props.draft, index.value))

const stdin = computed(() => {
  if (step.value.forEach !== null) return 'each item'
  return needs.value.length > 0 ? 'the result of the step before' : "the run's input"
})

const dataSummary = computed(() => {
  const { forEach, output } = step.value
  const names = fieldsIn(parseObject(output))?.map(({ name }) => name)
  const gives = !output.trim() ? 'text' : names?.filter(Boolean).join(', ') || 'JSON'
  return `${forEach === null ? 'Once' : `For ${describeList(forEach)}`} · gives ${gives}`
})

const summary = computed(() => {
  const { when, onError, instructions, model, tools } = step.value
  const parts = [
    needs.value.length > 0 ? `After ${needs.value.join(', ')}` : 'Starts at once',
    when && `if ${describeCondition(when)}`,
    onError === 'continue' && 'continues on error',
    instructions && 'own instructions',
    model?.model,
    tools && (tools.length > 0 ? 'chosen tools' : 'no tools'),
  ]
  return parts.filter(Boolean).join(' · ')
})
</script>

<template>
  <li class="frame" :class="{ 'border-error': problems.length > 0 }" :aria-label="step.name">
    <div class="flex items-center gap-1 py-2 pr-2 pl-4">
      <component :is="STEP_KINDS[step.kind].icon" class="text-muted" aria-hidden="true" />
      <input
        v-model="step.name"
        aria-label="Step name"
        class="input input-ghost input-sm min-w-0 flex-1 px-1.5 font-semibold hover:bg-hover"
        spellcheck="false"
      />
      <span class="px-2 text-xs text-muted phone:sr-only">{{ STEP_KINDS[step.kind].label }}</span>
      <IconButton
        :icon="ArrowUp"
        label="Move up"
        :disabled="index === 0"
        @click="emit('move', -1)"
      />
      <IconButton
        :icon="ArrowDown"
        label="Move down"
        :disabled="index === steps.length - 1"
        @click="emit('move', 1)"
      />
      <IconButton :icon="Trash" label="Remove step" @click="emit('remove')" />
    </div>
    <div class="flex flex-col gap-2 px-4 pb-3">
      <ToolStep v-if="step.kind === 'tool'" v-model="step" :variables="variables.all" />
      <template v-else-if="step.kind === 'command'">
        <textarea
          v-model="step.command"
          aria-label="Command"
          class="textarea field-sizing-content max-h-72 min-h-14 w-full font-mono"
          placeholder="sort | uniq -c"
          spellcheck="false"
          autocapitalize="off"
        />
        <p class="text-xs text-muted">
          It runs with your rights, and gets {{ stdin }} on standard input.
        </p>
      </template>
      <TemplateField
        v-else
        v-model="step.prompt"
        :label="step.kind === 'agent' ? 'Prompt' : 'Question'"
        :placeholder="
          step.kind === 'agent' ? 'What should the agent do?' : 'What should you be asked?'
        "
        :variables="variables.all"
      />
      <p v-for="problem in problems" :key="problem" role="alert" class="break-words text-error">
        {{ problem }}
      </p>
    </div>
    <StepSection v-if="step.kind !== 'approval'" title="Data" :summary="dataSummary">
      <StepData v-model="step" :lists="variables.lists" />
    </StepSection>
    <StepSection title="Options" :summary>
      <StepOptions v-model="step" :steps :needs :fields-of="variables.fieldsOf" />
    </StepSection>
  </li>
</template>
