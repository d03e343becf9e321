<script setup lang="ts">
import { formatDuration } from '@core/util/format'
import type { ToolCallReport } from '@core/schema'
import { isCommandTool } from '@core/policy/commands'
import { oneLine } from '@core/util/text'
import { computed } from 'vue'
import QuietLine from '../ui/QuietLine.vue'
import StatusMark from '../ui/StatusMark.vue'
import LiveOutput from './LiveOutput.vue'

const props = defineProps<{ call: ToolCallReport; runId: string }>()

const gist = computed(() => {
  const { arguments: given, result } = props.call
  const values = Object.values(given).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  )
  return [oneLine(values.join(', '), 48), oneLine(result, 80)].filter(Boolean).join(' → ')
})
const parts = computed(() => ({
  Arguments: JSON.stringify(props.call.arguments, null, 2),
  ...(props.call.result && { Result: props.call.result }),
}))
</script>

<template>
  <QuietLine>
    <template #summary>
      <StatusMark :status="call.status" :icon-only="['ok', 'running'].includes(call.status)" />
      <span class="max-w-56 shrink-0 truncate font-medium">{{ call.name }}</span>
      <span class="truncate">{{ gist }}</span>
      <span v-if="call.tookMs !== null" class="shrink-0 text-xs tabular-nums">
        {{ formatDuration(call.tookMs) }}
      </span>
    </template>
    <div v-for="(text, title) in parts" :key="title">
      <p class="section-title">{{ title }}</p>
      <pre
        tabindex="0"
        class="max-h-60 overflow-y-auto text-xs/5 whitespace-pre-wrap wrap-anywhere"
        >{{ text }}</pre>
    </div>
  </QuietLine>
  <LiveOutput
    v-if="call.status === 'running' && isCommandTool(call.name)"
    :run-id="runId"
    :step-key="call.stepKey"
    class="mb-1"
  />
</template>
