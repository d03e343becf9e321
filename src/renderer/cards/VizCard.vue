<script setup lang="ts">
import type { Bar } from '@core/reply/items'
import { computed } from 'vue'

const props = defineProps<{ title: string; items: Bar[] }>()

// The scale always includes zero, from which negative bars reach to the left.
const low = computed(() => props.items.reduce((least, { value }) => Math.min(least, value), 0))
const high = computed(() => props.items.reduce((most, { value }) => Math.max(most, value), 0))
const share = (amount: number): string => `${(100 * amount) / (high.value - low.value || 1)}%`
</script>

<template>
  <figure v-if="title || items.length" class="frame px-3.5 py-3 text-sm">
    <figcaption v-if="title" class="mb-2 font-medium">{{ title }}</figcaption>
    <dl class="grid grid-cols-[fit-content(35%)_1fr_auto] items-center gap-x-3 gap-y-1.5">
      <template v-for="({ label, value, shown }, index) in items" :key="index">
        <dt class="text-muted">{{ label }}</dt>
        <dd aria-hidden="true">
          <div
            class="h-3.5 min-w-px rounded-sm"
            :class="value < 0 ? 'bg-error' : 'bg-primary'"
            :style="{ width: share(Math.abs(value)), marginLeft: share(Math.min(value, 0) - low) }"
          />
        </dd>
        <dd class="text-right whitespace-nowrap tabular-nums">{{ shown }}</dd>
      </template>
    </dl>
  </figure>
</template>
