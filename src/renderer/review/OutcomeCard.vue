<script setup lang="ts">
import { computed } from 'vue'
import { formatUsage } from '@core/llm/usage'
import { warningsOn, type Outcome } from '@core/review/compare'
import { formatDuration } from '@core/util/format'
import ReplyView from '../cards/ReplyView.vue'
import StatusMark from '../ui/StatusMark.vue'
import WarningLine from '../ui/WarningLine.vue'

const SOURCES = { recorded: '', live: ', read live' }

const props = defineProps<{ outcome: Outcome }>()
const run = computed(() => props.outcome.run)

const warnings = computed(() => warningsOn(props.outcome))
const facts = computed(() =>
  [formatUsage(props.outcome.usage), formatDuration(props.outcome.modelMs)]
    .filter(Boolean)
    .join(' · '),
)
</script>

<template>
  <div class="flex flex-col gap-2">
    <p class="flex flex-wrap items-center justify-between gap-x-3">
      <StatusMark
        :status="!run.error && warnings.length > 0 ? 'flagged' : run.status"
        class="font-medium"
      />
      <span class="text-xs text-muted tabular-nums">{{ facts }}</span>
    </p>
    <ul v-if="outcome.toolCalls.length > 0" aria-label="Tool calls" class="flex flex-wrap gap-1">
      <li
        v-for="{ stepKey, name, status, source, arguments: input } in outcome.toolCalls"
        :key="stepKey"
        class="chip text-xs"
        :class="{ 'text-warning': source === 'live', 'text-error': status === 'error' }"
        :title="JSON.stringify(input)"
      >
        {{ name }}{{ status === 'simulated' ? ', simulated' : source && SOURCES[source] }}
      </li>
    </ul>
    <WarningLine v-for="warning in warnings" :key="warning">{{ warning }}</WarningLine>
    <p v-for="note in outcome.notes" :key="note" class="text-xs text-muted">{{ note }}</p>
    <p v-if="run.error" class="wrap-anywhere text-error">{{ run.error.message }}</p>
    <div v-else tabindex="0" class="max-h-72 overflow-y-auto"><ReplyView :text="run.reply" /></div>
  </div>
</template>
