<script setup lang="ts">
import { useId } from 'vue'

defineProps<{ label: string; hint?: string }>()
const checked = defineModel<boolean>({ required: true })
const id = useId()
</script>

<template>
  <div class="flex gap-2.5">
    <input
      :id="id"
      v-model="checked"
      type="checkbox"
      class="checkbox mt-0.5 checkbox-sm checked:checkbox-primary"
      :aria-describedby="`${id}-hint`"
    />
    <div>
      <label :for="id" class="font-medium">{{ label }}</label>
      <p :id="`${id}-hint`" class="text-xs text-muted">{{ hint }}</p>
    </div>
  </div>
</template>
