<script setup lang="ts">
import { FlaskConical, Paperclip, X } from '@lucide/vue'
import { useFileDialog } from '@vueuse/core'
import { computed, onScopeDispose, reactive, ref } from 'vue'
import type { RunInput } from '@core/actions/events'
import { runNow } from '@core/actions/runs'
import { isEventSchedule, type Task } from '@core/schema'
import { whyFiltered } from '@core/tasks/webhook-filter'
import { messageOf } from '@core/util/errors'
import AttachmentChip from '../../chat/AttachmentChip.vue'
import { useDrafts } from '../../chat/drafts'
import { useNavigation } from '../../state/navigation'
import { useServices } from '../../state/services'
import AppDialog from '../../ui/AppDialog.vue'
import FormField from '../../ui/FormField.vue'
import IconButton from '../../ui/IconButton.vue'
import InputField from '../form/InputField.vue'
import { sampleOf } from './samples'

const { task } = defineProps<{ task: Task }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()
const navigation = useNavigation()
const drafts = useDrafts()

const { schedule } = task
const isTest = isEventSchedule(schedule)
const sample = sampleOf(schedule)
const text = ref(sample.text)
const fields = reactive(sample.fields)
const isSending = ref(false)

const key = `input:${task.id}`
const extras = computed(() => drafts.extrasOf(key))
onScopeDispose(() => drafts.change(key, { attachments: [], problems: [] }))
const picker = useFileDialog({ reset: true, multiple: schedule.kind !== 'file' })
const attach = (files: FileList | null | undefined): Promise<void> =>
  drafts.attach(key, [...(files ?? [])])
picker.onChange(attach)

const filtered = computed(
  () =>
    schedule.kind === 'webhook' && whyFiltered({ fields: schedule.fields }, () => null, text.value),
)
const canSend = computed(() => {
  const { reading, attachments } = extras.value
  const isEmpty = !text.value.trim() && !fields.subject && attachments.length === 0
  return !isSending.value && reading.length === 0 && !(isTest && isEmpty)
})

function inputOf(): RunInput {
  const { attachments } = extras.value
  const name = attachments[0]?.name
  const file = schedule.kind === 'file' && name && { path: `${schedule.folder}/${name}`, name }
  return { text: text.value, attachments, fields: { ...fields, ...file } }
}

async function send(rehearse: boolean): Promise<void> {
  if (!canSend.value) return
  isSending.value = true
  try {
    const run = await runNow(services, task.id, { rehearse, input: inputOf() })
    emit('close')
    navigation.go({ drawer: 'run', runId: run.id })
  } catch (error) {
    drafts.change(key, { problems: [messageOf(error)] })
    isSending.value = false
  }
}
</script>

<template>
  <AppDialog
    open
    :title="isTest ? 'Send a test event' : 'Run with input'"
    :description="task.name"
    @update:open="emit('close')"
  >
    <div
      class="flex flex-col gap-4"
      @dragover.prevent
      @drop.prevent.stop="attach($event.dataTransfer?.files)"
      @keydown.ctrl.enter.prevent="send(false)"
      @keydown.meta.enter.prevent="send(false)"
    >
      <div v-if="schedule.kind === 'mail'" class="grid grid-cols-2 gap-3">
        <InputField v-model="fields.from!" label="From" autocapitalize="off" />
        <InputField v-model="fields.subject!" label="Subject" />
      </div>
      <p v-if="schedule.kind === 'file'" class="break-words text-muted">
        The task gets the file as if it had landed in {{ schedule.folder }}. If the task moves its
        files, choose one that is there.
      </p>
      <FormField
        v-else
        v-slot="{ control }"
        :label="isTest ? 'Body' : 'Input'"
        :hint="filtered ? `A real webhook would be filtered out. ${filtered}` : undefined"
      >
        <textarea
          v-bind="control"
          v-model="text"
          class="textarea field-sizing-content max-h-64 w-full resize-none"
          :class="{ 'font-mono text-xs': schedule.kind === 'webhook' }"
          :spellcheck="!isTest"
        />
      </FormField>
      <ul v-if="extras.attachments.length > 0" aria-label="Files" class="flex flex-wrap gap-1.5">
        <AttachmentChip
          v-for="(attachment, place) in extras.attachments"
          :key="place"
          :attachment="attachment"
        >
          <IconButton
            :icon="X"
            :label="`Remove ${attachment.name}`"
            class="-mr-1.5"
            @click="drafts.change(key, { attachments: extras.attachments.toSpliced(place, 1) })"
          />
        </AttachmentChip>
      </ul>
      <p v-for="name in extras.reading" :key="name" class="text-muted">Reading {{ name }}…</p>
      <p v-for="problem in extras.problems" :key="problem" role="alert" class="text-error">
        {{ problem }}
      </p>
    </div>
    <template #actions>
      <button class="btn mr-auto btn-ghost" @click="picker.open()"><Paperclip />Add file</button>
      <button class="btn" :disabled="!canSend" @click="send(true)"><FlaskConical />Rehearse</button>
      <button class="btn btn-primary" :disabled="!canSend" @click="send(false)">Run</button>
    </template>
  </AppDialog>
</template>
