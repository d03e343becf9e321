<script setup lang="ts">
import { formatDate } from '@core/util/format'
import type { Attachment, UserMessage } from '@core/schema'
import { CalendarClock, Pencil, X } from '@lucide/vue'
import { ref, shallowRef, useTemplateRef, watch } from 'vue'
import CopyButton from '../ui/CopyButton.vue'
import IconButton from '../ui/IconButton.vue'
import { useToasts } from '../ui/toasts'
import AttachmentChip from './AttachmentChip.vue'
import { onEnter } from './keys'
import { resend } from './turns'

const props = defineProps<{ message: UserMessage }>()
const edited = ref<string | null>(null)
const attachments = shallowRef<Attachment[]>([])
const field = useTemplateRef('field')
watch(field, () => field.value?.focus())

function edit(): void {
  edited.value = props.message.text
  attachments.value = props.message.attachments
}

const submit = (): unknown =>
  useToasts().attempt(() =>
    resend(props.message, { text: edited.value ?? '', attachments: attachments.value }),
  )
</script>

<template>
  <div v-if="edited !== null" class="frame rounded-xl border-primary/60">
    <ul class="flex flex-wrap items-start gap-1.5 px-3 pt-3 empty:hidden">
      <AttachmentChip v-for="(file, index) in attachments" :key="index" :attachment="file">
        <IconButton
          :icon="X"
          :label="`Remove ${file.name}`"
          class="-mr-1.5 size-5"
          @click="attachments = attachments.toSpliced(index, 1)"
        />
      </AttachmentChip>
    </ul>
    <textarea
      ref="field"
      v-model="edited"
      aria-label="Edited text"
      class="block field-sizing-content max-h-80 w-full resize-none px-3.5 pt-3 outline-none"
      @keydown="onEnter(submit)($event)"
      @keydown.esc="edited = null"
    />
    <div class="flex items-center gap-2 p-2 pl-3.5">
      <p class="flex-1 text-xs text-muted">Resending replaces everything after this.</p>
      <button class="btn btn-sm" @click="edited = null">Cancel</button>
      <button class="btn btn-primary btn-sm" @click="submit">Resend</button>
    </div>
  </div>
  <div v-else class="flex flex-col items-end gap-1.5">
    <p v-if="message.origin === 'task'" class="flex items-center gap-1.5 text-xs text-muted">
      <CalendarClock class="size-3.5" />From a task ·
      {{ formatDate(message.createdAt, Date.now()) }}
    </p>
    <ul class="flex max-w-full flex-wrap items-start justify-end gap-1.5 empty:hidden">
      <AttachmentChip
        v-for="(file, index) in message.attachments"
        :key="index"
        :attachment="file"
      />
    </ul>
    <div class="flex max-w-full items-end gap-1 phone:flex-col-reverse phone:gap-0">
      <div
        class="flex shrink-0 opacity-0 group-hover/turn:opacity-100 focus-within:opacity-100 touch:opacity-100"
      >
        <CopyButton :text="message.text" />
        <IconButton
          v-if="message.origin !== 'task'"
          :icon="Pencil"
          label="Edit and resend"
          @click="edit"
        />
      </div>
      <p
        v-if="message.text"
        class="max-w-full min-w-0 rounded-xl bg-hover px-3.5 py-2 whitespace-pre-wrap wrap-anywhere"
      >
        {{ message.text }}
      </p>
    </div>
  </div>
</template>
