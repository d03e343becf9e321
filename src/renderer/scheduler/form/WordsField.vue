<script setup lang="ts">
import { InputError } from '@core/util/errors'
import { ref, watch } from 'vue'
import InputField from './InputField.vue'
import { useForm } from './task-form'
import { scheduleFields } from './timing-fields'

const { fields, errors, understood } = useForm()
/** Half a phrase is not a mistake, so a refusal waits until the typing has stopped. */
const isSettled = ref(false)

watch(understood, (schedule) => {
  isSettled.value = false
  if (schedule && !(schedule instanceof InputError))
    Object.assign(fields, scheduleFields(schedule, fields.timeZone))
})
</script>

<template>
  <InputField
    v-model="fields.words"
    label="When"
    hide-label
    placeholder="weekdays at 8:30, or tomorrow 5pm"
    autocomplete="off"
    :error="isSettled && understood instanceof InputError ? understood.message : errors.words"
    @keydown.enter.exact.prevent="isSettled = true"
  />
</template>
