<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { computed } from 'vue'
import { OWN_TOOLS } from '@core/agent/tools'
import type { ToolSchema } from '@core/schema'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import type { StepForm } from './draft'
import TemplateField from './TemplateField.vue'

defineProps<{ variables: string[] }>()
const step = defineModel<StepForm>({ required: true })
const { hostTools } = useServices()

const hosted = computedAsync(async () => (await hostTools.list(null)).tools, [], {
  onError: useToasts().fail,
})
const tools = computed(
  () =>
    new Map<string, ToolSchema>([
      ...OWN_TOOLS.map((tool) => [tool.name, tool] as const),
      ...hosted.value.map((tool) => [tool.label, tool] as const),
    ]),
)
const names = computed(() => [...new Set([...tools.value.keys(), step.value.tool])].sort())

/** The tool's required arguments, to be filled in. */
function outlineOf(name: string): string {
  const required = (tools.value.get(name)?.parameters.required ?? []) as string[]
  const outline = Object.fromEntries(required.map((field) => [field, '']))
  return required.length > 0 ? JSON.stringify(outline, null, 2) : ''
}

const picked = computed({
  get: () => step.value.tool,
  set(name) {
    const { json, tool } = step.value
    if (!json.trim() || json === outlineOf(tool)) step.value.json = outlineOf(name)
    step.value.tool = name
  },
})
</script>

<template>
  <div class="flex items-center gap-3">
    <select v-model="picked" aria-label="Tool" class="select w-52 shrink-0">
      <option v-for="name in names" :key="name" :value="name">{{ name || 'Pick a tool' }}</option>
    </select>
    <p class="line-clamp-2 text-xs text-muted">{{ tools.get(step.tool)?.description }}</p>
  </div>
  <TemplateField
    v-model="step.json"
    label="Arguments"
    placeholder="Its arguments, as JSON"
    :variables="variables"
    mono
  />
</template>
