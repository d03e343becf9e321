<script setup lang="ts">
import { ArrowDown, ArrowUp, ChevronRight, Trash } from '@lucide/vue'
import { computed, ref, watch } from 'vue'
import IconButton from '../ui/IconButton.vue'
import type { StepForm } from './draft'
import { STEP_KINDS } from './kinds'
import StepOptions from './StepOptions.vue'
import TemplateField from './TemplateField.vue'
import ToolStep from './ToolStep.vue'

const props = defineProps<{ steps: StepForm[]; problems: string[] }>()
const emit = defineEmits<{ rename: []; move: [by: number]; remove: [] }>()
const step = defineModel<StepForm>({ required: true })
const expanded = ref(false)
watch(
  () => step.value.name,
  () => emit('rename'),
)

const index = computed(() => props.steps.indexOf(step.value))
const above = computed(() => props.steps.slice(0, index.value).map(({ knownAs }) => knownAs))
const needs = computed(() => step.value.needs ?? above.value.slice(-1))
const variables = computed(() => [
  'input',
  ...(needs.value.length > 0 ? ['previous'] : []),
  ...[...new Set([...above.value, ...needs.value])].map((name) => `steps.${name}`),
  'now',
  'lastRun',
])

const summary = computed(() => {
  const { when, onError, instructions, model, tools } = step.value
  const parts = [
    needs.value.length > 0 ? `After ${needs.value.join(', ')}` : 'Starts at once',
    when && `if ${when.step} ${when.test} "${when.text}"`,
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
      <span class="px-2 text-xs text-muted">{{ STEP_KINDS[step.kind].label }}</span>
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
      <ToolStep v-if="step.kind === 'tool'" v-model="step" :variables="variables" />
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
          It runs with your rights, and gets
          {{ needs.length > 0 ? 'the result of the step before' : "the run's input" }} on standard
          input.
        </p>
      </template>
      <TemplateField
        v-else
        v-model="step.prompt"
        :label="step.kind === 'agent' ? 'Prompt' : 'Question'"
        :placeholder="
          step.kind === 'agent' ? 'What should the agent do?' : 'What should you be asked?'
        "
        :variables="variables"
      />
      <p v-for="problem in problems" :key="problem" role="alert" class="break-words text-error">
        {{ problem }}
      </p>
    </div>
    <button
      class="flex w-full items-center gap-1.5 border-t px-4 py-2 text-left text-xs text-muted hover:text-base-content"
      :aria-expanded="expanded"
      @click="expanded = !expanded"
    >
      <ChevronRight class="size-3.5 transition-transform" :class="{ 'rotate-90': expanded }" />
      <span class="font-medium">Options</span>
      <span class="ml-auto truncate pl-4">{{ summary }}</span>
    </button>
    <StepOptions v-if="expanded" v-model="step" :steps="steps" :needs="needs" />
  </li>
</template>
