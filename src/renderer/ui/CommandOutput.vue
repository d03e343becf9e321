<script setup lang="ts">
import { useTemplateRef, watch } from 'vue'

const { text, follow } = defineProps<{ text: string; follow?: boolean }>()
const element = useTemplateRef('element')

// Follows the output only while the reader is at its end.
let isAtEnd = true
function onScroll(): void {
  const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = element.value ?? {}
  isAtEnd = scrollHeight - scrollTop - clientHeight < 8
}
watch(
  [() => text, element],
  () => follow && isAtEnd && element.value?.scrollTo({ top: element.value.scrollHeight }),
  { flush: 'post' },
)
</script>

<template>
  <pre
    v-if="text"
    ref="element"
    tabindex="0"
    role="group"
    aria-label="Output"
    class="frame overflow-y-auto bg-canvas p-2 text-xs/5 wrap-anywhere whitespace-pre-wrap"
    :class="follow ? 'max-h-48' : 'max-h-96'"
    @scroll="onScroll"
    v-text="text"
  />
</template>
