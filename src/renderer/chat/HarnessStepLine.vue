<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { computed, ref } from 'vue'
import { formatUsage } from '@core/llm/usage'
import type { HarnessStepReport } from '@core/schema'
import { formatDuration, plural } from '@core/util/format'
import ReplyView from '../cards/ReplyView.vue'
import CommandOutput from '../ui/CommandOutput.vue'
import { STATUSES } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import ToolCallList from './ToolCallList.vue'

const props = defineProps<{ step: HarnessStepReport; runId: string; liveText?: string }>()

const chosen = ref<boolean>()
const running = computed(() => props.step.status === 'running')
const output = computed(() => (running.value ? (props.liveText ?? '') : props.step.output))
const hasMore = computed(() => output.value !== '' || props.step.toolCalls.length > 0)
const open = computed(
  () => hasMore.value && (chosen.value ?? (running.value || props.step.status === 'failed')),
)
const facts = computed(() => {
  const { status, toolCalls, usage, tookMs } = props.step
  return [
    status !== 'done' && STATUSES[status].word,
    toolCalls.length > 0 && plural(toolCalls.length, 'tool call'),
    formatUsage(usage),
    tookMs !== null && status !== 'skipped' && formatDuration(tookMs),
  ].filter(Boolean)
})
</script>

<template>
  <li>
    <button
      class="flex h-9 w-full items-center gap-2 px-3.5 text-left enabled:hover:bg-hover"
      :disabled="!hasMore"
      :aria-expanded="open"
      @click="chosen = !open"
    >
      <StatusMark :status="step.status" icon-only />
      <span class="min-w-16 flex-1 truncate">{{ step.name }}</span>
      <span class="truncate text-xs text-muted tabular-nums">{{ facts.join(' · ') }}</span>
      <ChevronRight
        class="size-3.5 text-muted"
        :class="{ 'rotate-90': open, invisible: !hasMore }"
      />
    </button>
    <div v-if="open" class="space-y-1 pr-3.5 pb-3 pl-9.5">
      <ToolCallList :calls="step.toolCalls" :run-id />
      <CommandOutput v-if="step.kind === 'command'" :text="output" />
      <ReplyView v-else :text="output" :streaming="running" />
    </div>
  </li>
</template>
