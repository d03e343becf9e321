<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ icon: Component; title: string; description?: string }>()
</script>

<template>
  <div class="flex flex-col items-center px-6 py-10 text-center">
    <span class="frame mb-3 grid size-10 place-items-center text-muted">
      <component :is="icon" class="size-5" aria-hidden="true" />
    </span>
    <p class="text-base font-medium">{{ title }}</p>
    <p v-if="description" class="mt-1 max-w-sm text-muted">{{ description }}</p>
    <div v-if="$slots.default" class="mt-4 flex flex-wrap justify-center gap-2"><slot /></div>
  </div>
</template>
