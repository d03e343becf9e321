<script setup lang="ts">
import { useId } from 'vue'

defineProps<{ label: string; hint?: string; error?: string }>()

const id = useId()
const control = { id, 'aria-describedby': `${id}-note` }
</script>

<template>
  <div class="flex flex-wrap items-center gap-x-6 gap-y-2 px-4 py-3">
    <div class="min-w-48 flex-1">
      <label :for="id" class="font-medium">{{ label }}</label>
      <p v-if="error" :id="`${id}-note`" role="alert" class="text-xs text-error">{{ error }}</p>
      <p v-else :id="`${id}-note`" class="text-xs text-muted">{{ hint }}</p>
    </div>
    <div class="flex max-w-full items-center gap-2"><slot :control="control" /></div>
  </div>
</template>
