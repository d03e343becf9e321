<script setup lang="ts">
import { computed, useId } from 'vue'

const props = defineProps<{ label: string; hint?: string; error?: string; hideLabel?: boolean }>()

const id = useId()
/** Bind these to the control: `v-slot="{ control }"`, then `v-bind="control"`. */
const control = computed(() => ({
  id,
  'aria-invalid': props.error ? true : undefined,
  'aria-describedby': props.error || props.hint ? `${id}-note` : undefined,
}))
</script>

<template>
  <div class="flex min-w-0 flex-col gap-1.5">
    <label :for="id" class="font-medium" :class="{ 'sr-only': hideLabel }">{{ label }}</label>
    <slot :control="control" />
    <p v-if="error" :id="`${id}-note`" role="alert" class="text-xs text-error">{{ error }}</p>
    <p v-else-if="hint" :id="`${id}-note`" class="text-xs text-muted">{{ hint }}</p>
  </div>
</template>
