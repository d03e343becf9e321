<script setup lang="ts">
import type { BadgeTone, ItemOf } from '@core/reply/cards'

defineProps<{ items: ItemOf<'badges'>[] }>()

const COLOURS: Record<BadgeTone, string> = {
  info: 'text-info',
  error: 'text-error',
  secondary: 'text-secondary',
  primary: 'text-primary',
  plain: 'text-muted',
}
</script>

<template>
  <ul class="flex flex-wrap gap-1.5">
    <li
      v-for="({ tone, text }, index) in items"
      :key="index"
      class="tinted rounded-xl px-2.5 py-0.5 text-xs/5 font-medium"
      :class="COLOURS[tone]"
    >
      {{ text }}
    </li>
  </ul>
</template>
