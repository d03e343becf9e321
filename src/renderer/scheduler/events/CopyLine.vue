<script setup lang="ts">
import CopyButton from '../../ui/CopyButton.vue'

defineProps<{ label: string; text: string }>()
</script>

<template>
  <div
    role="group"
    :aria-label="label"
    class="frame flex items-start gap-1 bg-canvas py-1 pr-1 pl-3"
  >
    <code class="min-w-0 flex-1 self-center py-1 text-xs wrap-anywhere whitespace-pre-wrap">{{
      text
    }}</code>
    <CopyButton :text="text" />
  </div>
</template>
