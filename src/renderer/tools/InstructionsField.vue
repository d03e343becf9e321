<script setup lang="ts">
import { promptSizeProblem } from '@core/util/limits'
import FormField from '../ui/FormField.vue'

const instructions = defineModel<string | undefined>({
  required: true,
  set: (text) => text || undefined,
})
</script>

<template>
  <FormField
    v-slot="{ control }"
    label="Instructions"
    :error="promptSizeProblem(instructions ?? '', 'instructions')?.message"
  >
    <textarea
      v-model="instructions"
      v-bind="control"
      class="textarea field-sizing-content max-h-48 min-h-14 w-full"
      placeholder="Added to the system prompt, such as a role or a format"
    />
  </FormField>
</template>
