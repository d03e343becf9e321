<script setup lang="ts">
import { messageOf } from '@core/util/errors'
import type { Session } from '@core/schema'
import { updateSession } from '@core/actions/sessions'
import { ref } from 'vue'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'

const props = defineProps<{ session: Session }>()
const emit = defineEmits<{ close: [] }>()

const title = ref(props.session.title)
const problem = ref<string>()

async function rename(): Promise<void> {
  try {
    await updateSession(useServices(), props.session.id, { title: title.value })
    emit('close')
  } catch (error) {
    problem.value = messageOf(error)
  }
}
</script>

<template>
  <AppDialog open title="Rename session" @update:open="emit('close')">
    <form id="rename-session" @submit.prevent="rename">
      <FormField v-slot="{ control }" label="Title" :error="problem">
        <input v-model="title" v-bind="control" class="input w-full" />
      </FormField>
    </form>
    <template #actions>
      <button class="btn" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" form="rename-session">Rename</button>
    </template>
  </AppDialog>
</template>
