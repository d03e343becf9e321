<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { ref } from 'vue'

const open = ref(false)
</script>

<template>
  <div class="text-sm">
    <button
      type="button"
      class="flex min-h-7 max-w-full items-center gap-2 rounded-field text-left text-muted hover:text-base-content touch:min-h-9"
      :aria-expanded="open"
      @click="open = !open"
    >
      <slot name="summary" />
      <ChevronRight class="size-3.5 transition-transform" :class="{ 'rotate-90': open }" />
    </button>
    <div v-if="open" class="mb-1 ml-2 space-y-2 border-l py-1 pl-4"><slot /></div>
  </div>
</template>
