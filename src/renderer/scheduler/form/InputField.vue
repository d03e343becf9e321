<script setup lang="ts" generic="T extends string | number">
import FormField from '../../ui/FormField.vue'

defineOptions({ inheritAttrs: false })
defineProps<{ label: string; type?: string; hint?: string; error?: string }>()
const value = defineModel<T>({ required: true })
</script>

<template>
  <FormField v-slot="{ control }" :label="label" :hint="hint" :error="error">
    <input v-bind="{ ...control, ...$attrs }" v-model="value" :type="type" class="input w-full" />
  </FormField>
</template>
