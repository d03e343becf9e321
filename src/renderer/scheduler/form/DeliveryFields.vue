<script setup lang="ts">
import { computed } from 'vue'
import { useData } from '../../state/data'
import { useLiveRow } from '../../state/live-query'
import ChoiceField from './ChoiceField.vue'
import { DELIVERIES } from './choices'
import { useForm } from './task-form'

const { fields, errors } = useForm()
const data = useData()

// The chosen session may be older than those that the sidebar has loaded.
const chosen = useLiveRow('sessions', () => fields.sessionId)
const sessions = computed(() => {
  const known = chosen.value ? [...data.sessions, chosen.value] : data.sessions
  return Object.fromEntries(known.map((session) => [session.id, session.title]))
})

const harnesses = computed<Record<string, string>>(() => ({
  '': 'None: send the prompt as it is',
  ...Object.fromEntries(data.harnesses.map((harness) => [harness.id, harness.name])),
}))
</script>

<template>
  <ChoiceField
    v-if="data.harnesses.length > 0 && fields.command === undefined"
    :model-value="fields.harnessId ?? ''"
    label="Harness"
    :choices="harnesses"
    :hint="fields.harnessId ? 'The prompt becomes the input of its steps.' : undefined"
    :error="errors.harness"
    @update:model-value="fields.harnessId = $event || null"
  />
  <ChoiceField v-model="fields.delivery" label="Deliver to" :choices="DELIVERIES" />
  <ChoiceField
    v-if="fields.delivery === 'existing'"
    v-model="fields.sessionId"
    label="Session"
    :choices="sessions"
    :error="errors.session"
  />
</template>
