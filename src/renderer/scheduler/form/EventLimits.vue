<script setup lang="ts">
import { DEFAULT_EVENTS_PER_MINUTE, DEFAULT_QUEUED_EVENTS } from '@core/util/limits'
import InputField from './InputField.vue'
import { useForm } from './task-form'

const { fields, errors } = useForm()

const LIMITS = [
  { key: 'eventsPerMinute', label: 'Events a minute', usual: DEFAULT_EVENTS_PER_MINUTE },
  { key: 'maxQueued', label: 'Events in the queue', usual: DEFAULT_QUEUED_EVENTS },
] as const
</script>

<template>
  <InputField
    v-for="{ key, label, usual } in LIMITS"
    :key="key"
    :model-value="fields[key] ?? ''"
    type="number"
    min="1"
    :label="label"
    :placeholder="String(usual)"
    :error="errors[key]"
    @update:model-value="fields[key] = $event === '' ? undefined : Number($event)"
  />
  <p class="col-span-2 -mt-2 text-xs text-muted">
    Past a limit, a webhook is told to try again, and a file or a mail waits.
  </p>
</template>
