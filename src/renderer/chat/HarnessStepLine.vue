<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { computed, ref } from 'vue'
import { formatUsage } from '@core/llm/usage'
import { itemProgress } from '@core/runs/report'
import type { HarnessStepReport } from '@core/schema'
import { formatDuration, plural } from '@core/util/format'
import ReplyView from '../cards/ReplyView.vue'
import CommandOutput from '../ui/CommandOutput.vue'
import { STATUSES } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import ToolCallList from './ToolCallList.vue'

const props = defineProps<{
  step: HarnessStepReport
  runId: string
  liveText?: string
  startsOpen?: boolean
}>()

const chosen = ref<boolean | undefined>(props.startsOpen || undefined)
const running = computed(() => props.step.status === 'running')
const output = computed(() => {
  const { status, output, items } = props.step
  const isToldByItem = status === 'failed' && items?.some((item) => item.status === 'failed')
  return running.value ? (props.liveText ?? '') : isToldByItem ? '' : output
})
const items = computed(() => props.step.items?.filter(({ status }) => status !== 'pending') ?? [])
const hasMore = computed(
  () => output.value !== '' || props.step.toolCalls.length > 0 || items.value.length > 0,
)
const open = computed(
  () => hasMore.value && (chosen.value ?? (running.value || props.step.status === 'failed')),
)
const facts = computed(() => {
  const { status, toolCalls, usage, tookMs } = props.step
  return [
    itemProgress(props.step),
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
      <ol
        v-if="items.length > 0"
        tabindex="0"
        aria-label="Items"
        class="relative max-h-56 overflow-y-auto"
      >
        <li v-for="(item, index) in items" :key="index" class="flex min-h-7 items-center gap-2">
          <StatusMark :status="item.status" icon-only />
          <span class="max-w-1/2 shrink-0 truncate">{{ item.label }}</span>
          <span
            class="text-xs text-muted"
            :class="item.status === 'failed' ? 'wrap-anywhere' : 'truncate'"
            :title="item.output"
            >{{ item.output }}</span
          >
        </li>
      </ol>
      <ToolCallList :calls="step.toolCalls" :run-id />
      <CommandOutput
        v-if="step.kind === 'command' || (step.isJson && step.status !== 'failed')"
        :text="output"
      />
      <ReplyView v-else :text="output" :streaming="running" />
    </div>
  </li>
</template>
