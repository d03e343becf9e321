<script setup lang="ts">
import { ChartNoAxesGantt, Play, RotateCcw } from '@lucide/vue'
import { computed, defineAsyncComponent } from 'vue'
import { canKeepGoing } from '@core/actions/runs'
import { formatUsage } from '@core/llm/usage'
import { markdownOf } from '@core/reply/transcript'
import type { AssistantMessage, RunReport, UserMessage } from '@core/schema'
import { formatDate, formatExact } from '@core/util/format'
import { useNavigation } from '../state/navigation'
import CopyButton from '../ui/CopyButton.vue'
import IconButton from '../ui/IconButton.vue'
import StatusMark from '../ui/StatusMark.vue'
import { useToasts } from '../ui/toasts'
import RunNotes from './RunNotes.vue'
import RunProblem from './RunProblem.vue'
import { resume, retry } from './turns'

const ChangedFiles = defineAsyncComponent(() => import('../tools/ChangedFiles.vue'))

const props = defineProps<{
  message: AssistantMessage
  report: RunReport
  question?: UserMessage
  fromTask?: boolean
}>()
const navigation = useNavigation()
const { attempt } = useToasts()

const askAgain = (): unknown =>
  attempt(() => props.question && retry(props.question, props.message))
const goOn = (): unknown => attempt(() => resume({ ...props.report, id: props.report.runId }))
const didWork = computed(() => props.report.harness !== null || props.report.toolCalls.length > 0)
const facts = computed(() => {
  const { demo, model, usage } = props.report
  return [demo ? 'Demo provider' : model?.model, formatUsage(usage)].filter(Boolean).join(' · ')
})
</script>

<template>
  <div class="space-y-2 text-sm">
    <RunProblem
      v-if="report.status === 'failed' && report.error"
      :error="report.error"
      :run-id="report.runId"
    >
      <button v-if="question && !didWork" class="btn btn-sm" @click="askAgain">Try again</button>
      <button v-else-if="question || fromTask" class="btn btn-sm" @click="goOn">
        Retry from here
      </button>
    </RunProblem>
    <p v-if="report.status === 'cancelled'" class="flex flex-wrap items-center gap-2">
      <StatusMark status="cancelled" class="shrink!" :label="report.error?.message" />
      <button v-if="question && didWork" class="btn btn-xs" @click="goOn">Retry from here</button>
    </p>
    <ChangedFiles v-if="report.changedFiles" :report="report" />
    <RunNotes :flags="report.flags" :notes="report.notes" />
    <button v-if="canKeepGoing(report) && (question || fromTask)" class="btn btn-sm" @click="goOn">
      <Play />Keep going
    </button>

    <div
      class="-ml-1.5 flex items-center text-xs text-muted group-hover/turn:opacity-100 focus-within:opacity-100 touch:opacity-100"
      :class="{ 'opacity-0': !question }"
    >
      <CopyButton
        v-if="message.text"
        :text="() => markdownOf(message.text, { cardState: message.cardState })"
      />
      <IconButton v-if="question" :icon="RotateCcw" label="Retry" @click="askAgain" />
      <IconButton
        :icon="ChartNoAxesGantt"
        label="Show the timeline"
        @click="navigation.go({ drawer: 'run', runId: report.runId })"
      />
      <time class="ml-1.5 shrink-0" :title="formatExact(message.createdAt)">
        {{ formatDate(message.createdAt, Date.now()) }}
      </time>
      <span v-if="facts" class="ml-1 truncate">· {{ facts }}</span>
    </div>
  </div>
</template>
