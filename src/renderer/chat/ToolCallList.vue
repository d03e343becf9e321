<script setup lang="ts">
import type { ToolCallReport } from '@core/schema'
import { plural } from '@core/util/format'
import { computed } from 'vue'
import QuietLine from '../ui/QuietLine.vue'
import ToolCallLine from './ToolCallLine.vue'

const FOLD_FROM = 16
const LATEST_SHOWN = 6

const { calls } = defineProps<{ calls: ToolCallReport[]; runId: string }>()
const folded = computed(() => (calls.length < FOLD_FROM ? [] : calls.slice(0, -LATEST_SHOWN)))
const failed = computed(() => folded.value.filter(({ status }) => status === 'error').length)
</script>

<template>
  <QuietLine v-if="folded.length > 0">
    <template #summary>
      {{ plural(folded.length, 'earlier call')
      }}{{ failed > 0 ? `, of which ${failed} failed` : '' }}
    </template>
    <ToolCallLine v-for="call in folded" :key="call.stepKey" :call :run-id />
  </QuietLine>
  <ToolCallLine v-for="call in calls.slice(folded.length)" :key="call.stepKey" :call :run-id />
</template>
