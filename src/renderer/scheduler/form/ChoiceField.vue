<script setup lang="ts" generic="T extends string">
import FormField from '../../ui/FormField.vue'

defineProps<{ label: string; choices: Record<T, string>; hint?: string; error?: string }>()
const chosen = defineModel<T>({ required: true })
</script>

<template>
  <FormField v-slot="{ control }" :label="label" :hint="hint" :error="error">
    <select v-bind="control" v-model="chosen" class="select w-full">
      <option v-if="!(chosen in choices)" :value="chosen" disabled>Choose…</option>
      <option v-for="(text, value) in choices" :key="value" :value="value">{{ text }}</option>
    </select>
  </FormField>
</template>
