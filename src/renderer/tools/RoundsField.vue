<script setup lang="ts">
import { MAX_ROUNDS, roundsProblem } from '@core/util/limits'
import { ref, watch } from 'vue'
import FormField from '../ui/FormField.vue'

/** `fallback` says what applies when the field is empty. */
defineProps<{ fallback: string }>()
/** What cannot be read is NaN, so that it is refused and never saved as "none". */
const rounds = defineModel<number | undefined>({ required: true })

const parse = (typed: string): number | undefined => (typed.trim() ? Number(typed) : undefined)
const text = ref(rounds.value?.toString() ?? '')
watch(text, (typed) => (rounds.value = parse(typed)))
watch(rounds, (value) => {
  if (!Object.is(value, parse(text.value))) text.value = value?.toString() ?? ''
})
</script>

<template>
  <FormField
    v-slot="{ control }"
    label="Rounds"
    :hint="`How many times the model may call tools, up to ${MAX_ROUNDS}.`"
    :error="roundsProblem(rounds)?.message"
  >
    <input
      v-bind="control"
      v-model="text"
      inputmode="numeric"
      class="input w-full"
      :placeholder="fallback"
    />
  </FormField>
</template>
