<script setup lang="ts">
import type { RunReport } from '@core/schema'
import { Workflow } from '@lucide/vue'
import { computed } from 'vue'
import type { LiveText } from '@core/runs/live'
import ThinkingCard from '../cards/ThinkingCard.vue'
import StatusMark from '../ui/StatusMark.vue'
import HarnessStepLine from './HarnessStepLine.vue'
import { latestIn, saidIn } from './live-answer'
import ToolCallList from './ToolCallList.vue'

const props = defineProps<{ report: RunReport; live?: Record<string, LiveText> }>()

const latest = computed(() => latestIn(props.live ?? {}, 'main'))
const thoughts = computed(() => {
  const { reasoning } = props.report
  const streamed = latest.value?.reasoning.trim() ?? ''
  // A round's reasoning moves into the report when the round is journaled.
  const all = reasoning.endsWith(streamed) ? reasoning : `${reasoning}\n${streamed}`
  return all.split('\n').filter((line) => line.trim() !== '')
})
</script>

<template>
  <div class="empty:hidden">
    <ThinkingCard v-if="thoughts.length" :items="thoughts" :open="latest?.text === ''" />
    <div v-if="report.harness" data-card="agentRun" class="frame overflow-hidden text-sm">
      <div class="flex h-10 items-center gap-2 border-b px-3.5">
        <Workflow class="text-muted" />
        <span class="flex-1 truncate font-medium">{{ report.harness.name }}</span>
        <StatusMark :status="report.flags.length ? 'flagged' : report.status" />
      </div>
      <ol class="divide-y">
        <HarnessStepLine
          v-for="step in report.harness.steps"
          :key="step.name"
          :step="step"
          :run-id="report.runId"
          :live-text="live && saidIn(live, step.name)"
        />
      </ol>
    </div>
    <ToolCallList v-else :calls="report.toolCalls" :run-id="report.runId" />
  </div>
</template>
