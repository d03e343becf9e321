<script setup lang="ts">
import { Quote } from '@lucide/vue'

defineProps<{ name: string; text: string }>()
</script>

<template>
  <div class="rounded-box border border-dashed border-muted/50 px-3.5 py-2.5 text-sm">
    <p class="flex flex-wrap items-center gap-x-2 text-xs text-muted">
      <Quote class="size-3.5" />
      <span class="font-mono font-medium">{{ name || 'tool' }}</span>
      <span class="ml-auto">Written by the model, not a call that Zod made</span>
    </p>
    <pre class="mt-1.5 whitespace-pre-wrap">{{ text }}</pre>
  </div>
</template>
