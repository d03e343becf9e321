<script setup lang="ts">
import { computed, reactive, ref, useId } from 'vue'
import { findTask } from '@core/tasks/save'
import { messageOf } from '@core/util/errors'
import { planStarter, type Starter } from '@core/transfer/starters'
import { useTaskActions } from '../scheduler/task-actions'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useFolders } from '../tools/folders'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useToasts } from '../ui/toasts'
import SourceFields from './SourceFields.vue'

const { starter } = defineProps<{ starter: Starter }>()
const emit = defineEmits<{ close: [] }>()

const services = useServices()
const actions = useTaskActions()
const data = useData()
const navigation = useNavigation()
const form = useId()
const answer = ref('')
const sources = reactive({ calendar: '', mail: '' })
const error = ref('')
const busy = ref(false)

const { asks } = starter
const folders = useFolders()
const canPick = computed(() => asks?.kind === 'folder' && folders.settings?.canPick)
if (asks?.kind === 'folder') void useToasts().attempt(folders.refresh)

async function pick(): Promise<void> {
  answer.value = (await useToasts().attempt(folders.pick)) ?? answer.value
}

async function add(): Promise<void> {
  busy.value = true
  try {
    const plan = await planStarter(services, starter, answer.value, sources)
    // A starter asks for access to what the user has just entered, and to what its `next` names.
    await plan.apply({ withAccess: true })
    emit('close')
    await show(plan.items.find(({ kind }) => kind === 'task')?.name)
  } catch (cause) {
    error.value = messageOf(cause)
  }
  busy.value = false
}

async function show(taskName: string | undefined): Promise<void> {
  // The page's copy of the tasks may not have it yet.
  const task = taskName === undefined ? undefined : await findTask(services.store, taskName)
  const harnessId = data.harnesses.find(({ name }) => name === starter.name)?.id
  navigation.go(task ? { drawer: 'task', taskId: task.id } : { page: 'harnesses', harnessId })
  if (task?.schedule.kind === 'webhook') await actions.makeSecret(task.id)
}
</script>

<template>
  <AppDialog
    open
    :title="starter.name"
    :description="starter.description"
    @update:open="emit('close')"
  >
    <form :id="form" class="contents" @submit.prevent="add">
      <FormField v-if="asks" v-slot="{ control }" :label="asks.label" :hint="asks.hint" :error>
        <div class="flex gap-2">
          <input
            v-model="answer"
            v-bind="control"
            class="input min-w-0 flex-1"
            spellcheck="false"
            autocapitalize="off"
            autocorrect="off"
            :placeholder="asks.kind === 'folder' ? '~/Documents' : 'https://'"
          />
          <button v-if="canPick" type="button" class="btn" @click="pick">Choose…</button>
        </div>
      </FormField>
      <p v-else-if="error" role="alert" class="text-xs text-error">{{ error }}</p>
      <SourceFields
        v-if="starter.takesSources"
        v-model:calendar="sources.calendar"
        v-model:mail="sources.mail"
      />
      <p v-if="starter.next">{{ starter.next }}</p>
      <p class="text-xs text-muted">You can change all of it afterwards.</p>
    </form>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" :form :disabled="busy">Add</button>
    </template>
  </AppDialog>
</template>
