<script setup lang="ts">
import { ref, useId } from 'vue'
import { messageOf } from '@core/errors'
import { planStarter, type Starter } from '@core/transfer/starters'
import { useNavigation } from '../shell/navigation'
import { useData } from '../state/data'
import { useWorld } from '../state/world'
import AddFolder from '../tools/AddFolder.vue'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'

const { starter } = defineProps<{ starter: Starter }>()
const emit = defineEmits<{ close: [] }>()

const HINTS = { urls: 'RSS or Atom, with spaces between them.', url: undefined }

const data = useData()
const navigation = useNavigation()
const form = useId()
const answer = ref('')
const error = ref('')
const busy = ref(false)

async function add(): Promise<void> {
  busy.value = true
  try {
    const plan = await planStarter(useWorld(), starter, answer.value)
    // All the access that a starter asks for is to what the user has just entered.
    await plan.apply({ withAccess: true })
    emit('close')
    show(plan.items.find(({ kind }) => kind === 'task')?.name)
  } catch (cause) {
    error.value = messageOf(cause)
  }
  busy.value = false
}

function show(taskName: string | undefined): void {
  const task = data.tasks.find(({ name }) => name === taskName)
  const harnessId = data.harnesses.find(({ name }) => name === starter.name)?.id
  navigation.go(task ? { drawer: 'task', taskId: task.id } : { page: 'harnesses', harnessId })
}
</script>

<template>
  <AppDialog
    open
    :title="starter.name"
    :description="starter.description"
    @update:open="emit('close')"
  >
    <div v-if="starter.asks?.kind === 'folder'" class="flex flex-col gap-2">
      <p v-if="answer" class="font-medium wrap-anywhere">{{ answer }}</p>
      <AddFolder v-else @added="answer = $event" />
    </div>
    <form :id="form" class="contents" @submit.prevent="add">
      <FormField
        v-if="starter.asks && starter.asks.kind !== 'folder'"
        v-slot="{ control }"
        :label="starter.asks.label"
        :hint="HINTS[starter.asks.kind]"
        :error
      >
        <input v-model="answer" v-bind="control" class="input w-full" placeholder="https://" />
      </FormField>
      <p v-else-if="error" role="alert" class="text-xs text-error">{{ error }}</p>
      <p class="text-xs text-muted">You can change all of it afterwards.</p>
    </form>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" :form :disabled="busy">Add</button>
    </template>
  </AppDialog>
</template>
