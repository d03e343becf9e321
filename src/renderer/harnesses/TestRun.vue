<script setup lang="ts">
import type { Harness, Run } from '@core/schema'
import { sendChat } from '@core/actions/chat'
import { ref } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{ harness: Harness }>()
const emit = defineEmits<{ close: []; started: [run: Run] }>()
const services = useServices()
const { attempt } = useToasts()

const task = useData().tasks.find(({ harnessId }) => harnessId === props.harness.id)
const input = ref(task?.author === 'user' ? task.prompt : '')
const starting = ref(false)
const HINT = 'Steps read this as {{input}}.'

async function start(): Promise<void> {
  starting.value = true
  const run = await attempt(() =>
    sendChat(services, {
      text: input.value.trim(),
      harnessId: props.harness.id,
      folders: task?.folders,
    }),
  )
  starting.value = false
  if (!run) return
  emit('started', run)
  await attempt(() => services.scheduler.start(run.id))
}
</script>

<template>
  <AppDialog
    open
    :title="`Run ${harness.name}`"
    description="It runs in a new session, with real tools."
    @update:open="emit('close')"
  >
    <FormField v-slot="{ control }" label="Input" :hint="HINT">
      <textarea v-model="input" v-bind="control" rows="3" class="textarea w-full" />
    </FormField>
    <p v-if="task?.folders.length" class="text-xs wrap-anywhere text-muted">
      It works in {{ task.folders.join(', ') }}, as the task “{{ task.name }}” does.
    </p>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" :disabled="starting" @click="start">Run</button>
    </template>
  </AppDialog>
</template>
