<script setup lang="ts">
import { useTemplateRef } from 'vue'

defineProps<{ label: string; placeholder: string; variables: string[]; mono?: boolean }>()
const text = defineModel<string>({ required: true })
const field = useTemplateRef('field')

const braced = (variable: string): string => `{{${variable}}}`

function insert(variable: string): void {
  const area = field.value
  if (!area) return
  area.setRangeText(braced(variable), area.selectionStart, area.selectionEnd, 'end')
  text.value = area.value
  area.focus()
}
</script>

<template>
  <textarea
    ref="field"
    v-model="text"
    :aria-label="label"
    :placeholder="placeholder"
    :spellcheck="!mono"
    class="textarea field-sizing-content max-h-72 min-h-14 w-full"
    :class="{ 'font-mono text-xs': mono }"
  />
  <div role="group" aria-label="Insert a variable" class="-ml-1.5 flex flex-wrap">
    <button
      v-for="variable in variables"
      :key="variable"
      class="rounded-field px-1.5 py-1 font-mono text-xs text-muted hover:bg-hover hover:text-primary"
      @click="insert(variable)"
    >
      {{ braced(variable) }}
    </button>
  </div>
</template>
