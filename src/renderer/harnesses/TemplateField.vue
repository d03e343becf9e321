<script setup lang="ts">
import { useTemplateRef } from 'vue'

const { variables, replaces } = defineProps<{
  label: string
  placeholder: string
  variables: string[]
  mono?: boolean
  /** A variable that is picked takes the place of the whole text. */
  replaces?: boolean
}>()
const text = defineModel<string>({ required: true })
const field = useTemplateRef('field')

const braced = (variable: string): string => `{{${variable}}}`

/** A field that follows its step or item is shown without repeating that. */
function captionOf(variable: string): string {
  const owner = variables.find((other) => variable.startsWith(`${other}.`))
  return owner && !replaces ? variable.slice(owner.length) : braced(variable)
}

function insert(variable: string): void {
  const area = field.value
  if (!area) return
  if (replaces) area.select()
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
    class="textarea field-sizing-content max-h-72 w-full"
    :class="[replaces ? 'min-h-8' : 'min-h-14', { 'font-mono text-xs': mono }]"
  />
  <div role="group" aria-label="Insert a variable" class="-ml-1.5 flex flex-wrap">
    <button
      v-for="variable in variables"
      :key="variable"
      class="rounded-field px-1.5 py-1 font-mono text-xs text-muted hover:bg-hover hover:text-primary"
      :aria-label="braced(variable)"
      :title="braced(variable)"
      @click="insert(variable)"
    >
      {{ captionOf(variable) }}
    </button>
  </div>
</template>
