<script setup lang="ts">
import type { FindingTone, ItemOf } from '@core/reply/cards'
import InlineMarkdown from './InlineMarkdown.vue'

defineProps<{ items: ItemOf<'findings'>[] }>()

// Each has a shape of its own, for those who cannot tell the colours apart.
const DOTS: Record<FindingTone, string> = {
  success: 'rounded-full bg-success',
  info: 'rounded-full border-2 border-info',
  error: 'rotate-45 rounded-xs bg-error',
}
</script>

<template>
  <ul class="frame divide-y text-sm empty:hidden">
    <li v-for="({ tone, text }, index) in items" :key="index" class="flex gap-3 px-3.5 py-2">
      <span role="img" :aria-label="tone" class="mt-1.5 size-2 shrink-0" :class="DOTS[tone]" />
      <InlineMarkdown :text="text" />
    </li>
  </ul>
</template>
