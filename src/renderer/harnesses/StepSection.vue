<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { ref } from 'vue'

defineProps<{ title: string; summary: string }>()
const expanded = ref(false)
</script>

<template>
  <button
    class="flex w-full items-center gap-1.5 border-t px-4 py-2 text-left text-xs text-muted hover:text-base-content touch:py-2.5"
    :aria-expanded="expanded"
    @click="expanded = !expanded"
  >
    <ChevronRight class="size-3.5 transition-transform" :class="{ 'rotate-90': expanded }" />
    <span class="font-medium">{{ title }}</span>
    <span class="ml-auto truncate pl-4">{{ summary }}</span>
  </button>
  <slot v-if="expanded" />
</template>
