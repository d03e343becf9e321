<script setup lang="ts">
import { ScanEye } from '@lucide/vue'
import { formatDuration } from '@core/util/format'
import { clip } from '@core/util/text'
import { computed, defineAsyncComponent, ref } from 'vue'
import LiveOutput from '../../chat/LiveOutput.vue'
import { STATUSES } from '../../ui/status'
import StatusMark from '../../ui/StatusMark.vue'
import type { Entry } from './timeline'

const RequestDialog = defineAsyncComponent(() => import('../../review/RequestDialog.vue'))

const SHOWN_CHARS = 20_000

/** `from` and `to` are the ends of the time scale that all of the run's entries share. */
const props = defineProps<{ entry: Entry; runId: string; from: number; to: number }>()
const choice = ref<boolean>()
const showsRequest = ref(false)

const isOpen = computed(() => choice.value ?? ['failed', 'error'].includes(props.entry.status))
const texts = computed(() => Object.entries(props.entry.texts).filter(([, text]) => text))

const bar = computed(() => {
  const { entry, from, to } = props
  const lengthMs = entry.tookMs ?? (entry.status === 'running' ? to - entry.startedAt : 0)
  const share = (ms: number): number => Math.min(100, Math.max(0, (100 * ms) / (to - from || 1)))
  return {
    left: `min(${share(entry.startedAt - from)}%, 100% - 3px)`,
    width: `${share(lengthMs)}%`,
  }
})
</script>

<template>
  <li class="group/entry relative">
    <span
      class="absolute top-5.5 -bottom-1.5 left-[7.5px] w-px bg-line group-last/entry:hidden touch:top-7.5 touch:-bottom-2.5 touch:left-[8.5px]"
    />
    <button
      class="group flex h-7 w-full items-center gap-2 text-left touch:h-10"
      :aria-expanded="isOpen"
      @click="choice = !isOpen"
    >
      <StatusMark :status="entry.status" icon-only />
      <span class="min-w-0 flex-1 truncate group-hover:underline">{{ entry.title }}</span>
      <span class="relative h-1.5 w-36 shrink-0 overflow-hidden rounded-full bg-hover phone:w-20">
        <span
          class="absolute h-full min-w-0.75 rounded-full bg-current"
          :class="STATUSES[entry.status].colour"
          :style="bar"
        />
      </span>
      <span class="w-16 shrink-0 text-right text-xs text-muted tabular-nums">
        {{ entry.tookMs === null ? '' : formatDuration(entry.tookMs) }}
      </span>
    </button>
    <div v-if="isOpen" class="flex flex-col gap-2 pb-2 pl-6">
      <p v-if="entry.note" class="text-xs text-muted">{{ entry.note }}</p>
      <button v-if="entry.hasRequest" class="btn self-start btn-xs" @click="showsRequest = true">
        <ScanEye class="size-3.5" />What the model saw
      </button>
      <RequestDialog
        v-if="showsRequest"
        :run-id
        :step-key="entry.key"
        @close="showsRequest = false"
      />
      <div v-for="[caption, text] in texts" :key="caption">
        <p class="section-title mb-1">{{ caption }}</p>
        <pre
          tabindex="0"
          class="frame max-h-56 overflow-y-auto bg-canvas p-2 text-xs break-words whitespace-pre-wrap"
          v-text="clip(text ?? '', SHOWN_CHARS)"
        />
      </div>
    </div>
    <div v-if="entry.isLive" class="pl-6">
      <LiveOutput :run-id="runId" :step-key="entry.key" />
    </div>
  </li>
</template>
