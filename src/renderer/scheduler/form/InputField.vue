<script setup lang="ts" generic="T extends string | number">
import FormField from '../../ui/FormField.vue'

defineOptions({ inheritAttrs: false })
defineProps<{ label: string; type?: string; hint?: string; error?: string; hideLabel?: boolean }>()
const value = defineModel<T>({ required: true })
</script>

<template>
  <FormField
    v-slot="{ control }"
    :label="label"
    :hint="hint"
    :error="error"
    :hide-label="hideLabel"
  >
    <input v-bind="{ ...control, ...$attrs }" v-model="value" :type="type" class="input w-full" />
  </FormField>
</template>
