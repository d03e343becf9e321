<script setup lang="ts">
import type { ItemOf } from '@core/reply/cards'
import InlineMarkdown from './InlineMarkdown.vue'

const COLOURS = ['text-primary', 'text-success', 'text-secondary', 'text-warning', 'text-info']

const props = defineProps<{ items: ItemOf<'team-feedback'>[] }>()

const colourOf = (name: string): string | undefined =>
  COLOURS[props.items.findIndex((item) => item.name === name) % COLOURS.length]

const initials = (name: string): string =>
  name
    .split(/\s+/, 2)
    .map(([letter]) => letter)
    .join('')
    .toUpperCase()
</script>

<template>
  <ul class="frame space-y-2.5 px-3.5 py-3 text-sm empty:hidden">
    <li v-for="({ name, text }, index) in items" :key="index" class="flex gap-3">
      <span
        aria-hidden="true"
        class="tinted mt-1 grid size-8 shrink-0 place-items-center rounded-full text-xs font-semibold"
        :class="colourOf(name)"
      >
        {{ initials(name) }}
      </span>
      <div class="min-w-0">
        <p class="font-medium">{{ name }}</p>
        <InlineMarkdown :text="text" />
      </div>
    </li>
  </ul>
</template>
