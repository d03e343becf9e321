<script setup lang="ts">
import type { Session } from '@core/schema'
import { Paperclip } from '@lucide/vue'
import { useDocumentVisibility, useDropZone } from '@vueuse/core'
import { defineAsyncComponent, useTemplateRef, watch } from 'vue'
import { useToasts } from '../ui/toasts'
import ChatBar from './ChatBar.vue'
import { NEW_SESSION, useDrafts } from './drafts'
import { markRead } from './session-actions'
import WelcomeView from './WelcomeView.vue'

const MessageList = defineAsyncComponent(() => import('./MessageList.vue'))

const props = defineProps<{ session?: Session }>()
const draftKey = props.session?.id ?? NEW_SESSION
const drafts = useDrafts()

const { isOverDropZone } = useDropZone(useTemplateRef('page'), {
  checkValidity: (items) => [...items].some(({ kind }) => kind === 'file'),
  onDrop: (files) => drafts.attach(draftKey, files ?? []),
})

const visibility = useDocumentVisibility()
watch(
  () => visibility.value === 'visible' && props.session?.unread && props.session.updatedAt,
  (seen) => seen && useToasts().attempt(() => markRead(draftKey)),
  { immediate: true },
)
</script>

<template>
  <div ref="page" class="relative flex h-full flex-col">
    <div v-if="session" class="relative min-h-0 flex-1"><MessageList :session="session" /></div>
    <WelcomeView v-else />
    <div class="mx-auto w-full max-w-3xl px-6 pb-4 phone:px-2 phone:pb-2">
      <ChatBar :draft-key="draftKey" :session="session" />
    </div>
    <div
      v-if="isOverDropZone"
      class="pointer-events-none absolute inset-3 flex items-center justify-center gap-2 rounded-xl border-2 border-dashed border-primary bg-canvas/90 text-base font-medium text-primary"
    >
      <Paperclip />Drop files to attach them
    </div>
  </div>
</template>
