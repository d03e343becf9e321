<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import CopyButton from '../ui/CopyButton.vue'
import { highlighter } from './workers'

// Beyond this, laying out the coloured pieces would hold up the page.
const LONGEST_HIGHLIGHTED = 20_000

const props = defineProps<{ text: string; language: string; open?: boolean }>()

const coloured = computedAsync(async () => {
  const { text, language, open } = props
  if (open || !language || text.length > LONGEST_HIGHLIGHTED) return null
  return { text, html: await highlighter().highlight(text, language) }
})
</script>

<template>
  <div class="frame text-sm">
    <div class="flex items-center justify-between border-b py-0.5 pr-1 pl-3.5">
      <span class="truncate text-xs text-muted">{{ language || 'text' }}</span>
      <CopyButton :text="text" />
    </div>
    <pre
      tabindex="0"
      class="overflow-x-auto px-3.5 py-3"
    ><code v-if="coloured?.html && coloured.text === text" v-html="coloured.html" /><code v-else>{{ text }}</code></pre>
  </div>
</template>
