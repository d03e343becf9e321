<script setup lang="ts">
import { Check } from '@lucide/vue'

defineProps<{ label: string }>()
</script>

<template>
  <p
    class="tinted flex w-fit items-center gap-1.5 rounded-2xl py-1 pr-3 pl-2.5 text-sm text-success"
  >
    <Check />
    <span class="shrink-0 font-medium">Task completed</span>
    <span v-if="label">· {{ label }}</span>
  </p>
</template>
