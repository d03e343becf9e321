<script setup lang="ts">
import { CornerDownRight } from '@lucide/vue'

defineProps<{ items: string[]; send?: (text: string) => unknown }>()
</script>

<template>
  <div class="flex flex-wrap gap-1.5">
    <button
      v-for="(prompt, index) in items"
      :key="index"
      type="button"
      class="frame flex items-start gap-2 px-2.5 py-1 text-left text-sm enabled:hover:border-primary"
      :disabled="!send"
      @click="send?.(prompt)"
    >
      <CornerDownRight class="mt-0.75 size-3.5 text-muted" />
      {{ prompt }}
    </button>
  </div>
</template>
