<script setup lang="ts">
import { computed, useId, useTemplateRef, watch } from 'vue'

const props = defineProps<{ label: string; hint?: string; error?: string; hideLabel?: boolean }>()

const id = useId()
/** Bind these to the control: `v-slot="{ control }"`, then `v-bind="control"`. */
const control = computed(() => ({
  id,
  'aria-invalid': props.error ? true : undefined,
  'aria-describedby': props.error || props.hint ? `${id}-note` : undefined,
}))

// An error that comes while typing must not be out of sight, under the edge or a bar of buttons.
const alert = useTemplateRef('alert')
watch(alert, (shown) => {
  if (document.activeElement?.id === id) shown?.scrollIntoView({ block: 'nearest' })
})
</script>

<template>
  <div class="flex min-w-0 flex-col gap-1.5">
    <label :for="id" class="font-medium" :class="{ 'sr-only': hideLabel }">{{ label }}</label>
    <slot :control="control" />
    <p
      v-if="error"
      :id="`${id}-note`"
      ref="alert"
      role="alert"
      class="scroll-mb-16 text-xs text-error"
    >
      {{ error }}
    </p>
    <p v-else-if="hint" :id="`${id}-note`" class="text-xs text-muted">{{ hint }}</p>
  </div>
</template>
