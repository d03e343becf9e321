<script setup lang="ts">
import { MAX_TOOL_ROUNDS } from '@core/limits'
import type { RunFlag } from '@core/records'
import { CircleExclamationPoint, Info } from '@lucide/vue'

const FLAGS: Record<RunFlag, string> = {
  'tools-failed': 'Every tool call failed, so the answer may not be reliable.',
  'round-limit': `It used all ${MAX_TOOL_ROUNDS} tool rounds, so the work may be unfinished.`,
  'step-failed': 'A step failed, and the harness went on without it.',
}

defineProps<{ flags: RunFlag[]; notes: string[] }>()
</script>

<template>
  <ul class="space-y-1 text-sm wrap-anywhere empty:hidden">
    <li v-for="flag in flags" :key="flag" class="flex gap-2 text-warning">
      <CircleExclamationPoint class="mt-0.5" />{{ FLAGS[flag] }}
    </li>
    <li v-for="note in notes" :key="note" class="flex gap-2 text-muted">
      <Info class="mt-0.5" />{{ note }}
    </li>
  </ul>
</template>
