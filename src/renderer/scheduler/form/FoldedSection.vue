<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { ref, watch } from 'vue'

/** `note` says what is set inside. A section with an error opens, so that the error is seen. */
const props = defineProps<{ title: string; note?: string | false; hasError?: boolean }>()
const isOpen = ref(false)

watch(
  () => props.hasError,
  (hasError) => (isOpen.value ||= hasError),
)
</script>

<template>
  <div>
    <button
      type="button"
      class="flex h-10 w-full items-center gap-2 px-4 text-left hover:bg-hover touch:h-12"
      :aria-expanded="isOpen"
      @click="isOpen = !isOpen"
    >
      <ChevronRight class="text-muted transition-transform" :class="{ 'rotate-90': isOpen }" />
      <span class="shrink-0 font-medium">{{ title }}</span>
      <span v-if="note && !isOpen" class="ml-auto truncate text-xs text-muted">{{ note }}</span>
    </button>
    <div v-if="isOpen" class="flex flex-col gap-4 px-4 pt-1 pb-4"><slot /></div>
  </div>
</template>
