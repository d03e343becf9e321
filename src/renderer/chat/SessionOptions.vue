<script setup lang="ts">
import { updateSession } from '@core/actions/sessions'
import type { Session } from '@core/schema'
import { reactive } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import InstructionsField from '../tools/InstructionsField.vue'
import RoundsField from '../tools/RoundsField.vue'
import SkillsField from '../tools/SkillsField.vue'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'

const { session } = defineProps<{ session: Session }>()
const emit = defineEmits<{ close: [] }>()
const data = useData()
const { attempt } = useToasts()
const options = reactive({
  rounds: session.rounds,
  instructions: session.instructions,
  skills: session.skills,
})

async function save(): Promise<void> {
  await updateSession(useServices(), session.id, {
    ...options,
    skills: options.skills && [...options.skills],
  })
  emit('close')
}
</script>

<template>
  <AppDialog open title="Session options" @update:open="emit('close')">
    <form id="session-options" class="flex flex-col gap-4" @submit.prevent="attempt(save)">
      <InstructionsField v-model="options.instructions" />
      <SkillsField v-model="options.skills" />
      <RoundsField v-model="options.rounds" :fallback="`${data.settings.rounds}, from Settings`" />
    </form>
    <template #actions>
      <button class="btn" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" form="session-options">Save</button>
    </template>
  </AppDialog>
</template>
