<script setup lang="ts">
import type { Session } from '@core/schema'
import { ArrowUp, CalendarClock, Paperclip, Square, Workflow } from '@lucide/vue'
import { computed, useTemplateRef, watch } from 'vue'
import ModelPicker from '../providers/ModelPicker.vue'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import AppMenu from '../ui/AppMenu.vue'
import IconButton from '../ui/IconButton.vue'
import { isPhone, isTouch } from '../ui/screen'
import { useToasts } from '../ui/toasts'
import { useComposer } from './composer'
import DraftExtras from './DraftExtras.vue'
import { useDrafts } from './drafts'
import { onEnter } from './keys'
import { stopTurn } from './turns'

const props = defineProps<{ draftKey: string; session?: Session }>()
const data = useData()
const drafts = useDrafts()
const navigation = useNavigation()
const { text, model, answering, canSend, submit } = useComposer(props.draftKey, () => props.session)
const field = useTemplateRef('field')
const picker = useTemplateRef('picker')
// On a touch screen, the focus would raise the keyboard over what the user came to read.
watch([field, () => navigation.page], () => isTouch.value || field.value?.focus(), {
  flush: 'post',
})

const harnesses = computed(() => [
  ...data.harnesses.map(({ id, name }) => ({
    label: name,
    icon: Workflow,
    run: () => drafts.change(props.draftKey, { harnessId: id }),
  })),
  { label: 'Manage harnesses…', run: () => navigation.go({ page: 'harnesses' }) },
])

function attachPicked(): void {
  if (!picker.value) return
  void drafts.attach(props.draftKey, [...(picker.value.files ?? [])])
  picker.value.value = ''
}

function attachPasted(event: ClipboardEvent): void {
  const { files = [], types = [] } = event.clipboardData ?? {}
  // Office programs put a picture of the selection beside its text, and the text is what is meant.
  if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return
  event.preventDefault()
  void drafts.attach(props.draftKey, [...files])
}

function schedule(): void {
  const { harnessId, attachments } = drafts.extrasOf(props.draftKey)
  navigation.go({
    ...{ drawer: 'form', prompt: text.value, harnessId, sessionId: props.session?.id },
    model: model.value ? { ...model.value } : undefined,
    filesLeftOut: attachments.map(({ name }) => name),
  })
}

const stop = (runId: string): unknown => useToasts().attempt(() => stopTurn(runId))
</script>

<template>
  <div class="frame rounded-xl has-[textarea:focus]:border-primary/60">
    <DraftExtras :draft-key="draftKey" />
    <textarea
      ref="field"
      v-model="text"
      aria-label="Message"
      :placeholder="
        isPhone ? 'Ask, or schedule something' : 'Ask anything, or describe something to schedule'
      "
      class="block field-sizing-content max-h-[35vh] min-h-12 w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none phone:max-h-36 phone:min-h-10"
      @keydown="onEnter(submit)($event)"
      @paste="attachPasted"
    />
    <div class="flex items-center gap-0.5 p-2 phone:p-1.5 phone:pt-0">
      <input ref="picker" type="file" multiple hidden @change="attachPicked" />
      <IconButton :icon="Paperclip" label="Attach files" @click="picker?.click()" />
      <AppMenu label="Use a harness" :items="harnesses">
        <IconButton :icon="Workflow" label="Use a harness" />
      </AppMenu>
      <IconButton :icon="CalendarClock" label="Schedule this" @click="schedule" />
      <ModelPicker
        v-model="model"
        class="mr-1 ml-auto field-sizing-content w-auto max-w-60 min-w-0 select-ghost select-sm text-muted"
      />
      <button
        v-if="answering"
        class="btn btn-square btn-sm"
        aria-label="Stop"
        title="Stop"
        @click="stop(answering.id)"
      >
        <Square class="size-3 fill-current" />
      </button>
      <button
        v-else
        class="btn btn-square btn-primary btn-sm"
        aria-label="Send"
        title="Send"
        :disabled="!canSend"
        @click="submit"
      >
        <ArrowUp />
      </button>
    </div>
  </div>
</template>
