<script setup lang="ts">
import { computed } from 'vue'
import { STATUSES, type Status } from './status'

const props = defineProps<{ status: Status; label?: string; iconOnly?: boolean }>()
const look = computed(() => STATUSES[props.status])
</script>

<template>
  <span
    class="relative inline-flex shrink-0 items-center gap-1.5"
    :class="look.colour"
    :title="iconOnly ? (label ?? look.word) : undefined"
  >
    <component
      :is="look.icon"
      aria-hidden="true"
      :class="{ 'animate-spin': status === 'running' }"
    />
    <span :class="{ 'sr-only': iconOnly }">{{ label ?? look.word }}</span>
  </span>
</template>
