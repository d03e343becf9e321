<script setup lang="ts">
import { computed } from 'vue'
import { eventText } from '@core/harness/event-values'
import { clip } from '@core/util/text'
import AttachmentChip from '../../chat/AttachmentChip.vue'
import DrawerSection from '../../scheduler/DrawerSection.vue'
import { useLiveRow } from '../../state/live-query'
import CopyButton from '../../ui/CopyButton.vue'

const SHOWN_LENGTH = 20_000
const TITLES = { manual: 'Input', webhook: 'Webhook', file: 'File', mail: 'Mail' }

const { runId } = defineProps<{ runId: string }>()
const event = useLiveRow('events', () => runId)
const text = computed(() => (event.value ? eventText(event.value) : ''))
</script>

<template>
  <DrawerSection v-if="event" :title="TITLES[event.source]">
    <template v-if="text" #aside><CopyButton :text="event.text || text" class="-my-1" /></template>
    <pre
      v-if="text"
      tabindex="0"
      class="frame max-h-40 overflow-y-auto bg-canvas px-3 py-2 text-xs wrap-anywhere whitespace-pre-wrap"
      >{{ clip(text, SHOWN_LENGTH) }}</pre>
    <ul v-if="event.attachments.length > 0" class="flex flex-wrap gap-1.5">
      <AttachmentChip v-for="(file, place) in event.attachments" :key="place" :attachment="file" />
    </ul>
  </DrawerSection>
</template>
