<script setup lang="ts">
import FormField from '../../ui/FormField.vue'

defineProps<{ label: string; placeholder?: string; hint?: string; error?: string }>()
const text = defineModel<string>({ required: true })
</script>

<template>
  <FormField v-slot="{ control }" :label="label" :hint="hint" :error="error">
    <textarea
      v-bind="control"
      v-model="text"
      class="textarea field-sizing-content max-h-40 min-h-0 w-full resize-none font-mono text-xs"
      :placeholder="placeholder"
      spellcheck="false"
      autocapitalize="off"
      autocorrect="off"
    />
  </FormField>
</template>
