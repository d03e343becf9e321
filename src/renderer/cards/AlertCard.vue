<script setup lang="ts">
import { CircleX, ShieldX } from '@lucide/vue'

defineProps<{ title: string; banner?: boolean }>()
</script>

<template>
  <div
    class="tinted flex gap-2.5 px-3.5 py-2.5 text-sm text-error"
    :class="{ 'border-error bg-error/12': banner }"
  >
    <component :is="banner ? ShieldX : CircleX" class="mt-0.5" />
    <div class="min-w-0 flex-1">
      <p class="font-semibold first-letter:uppercase">{{ title }}</p>
      <div class="text-base-content wrap-anywhere"><slot /></div>
    </div>
  </div>
</template>
