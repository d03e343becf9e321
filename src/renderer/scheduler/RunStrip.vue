<script setup lang="ts">
import { formatExact } from '@core/util/format'
import type { Progress } from '@core/schema'
import { computed } from 'vue'
import { STATUSES, type Status } from '../ui/status'

const props = defineProps<{ runs: Progress['recent'] }>()

const LENGTH = 12
/** Height and fill differ as well as colour. */
const SHAPES: Partial<Record<Status, string>> = {
  done: 'h-3 bg-current',
  flagged: 'h-2 bg-current',
  failed: 'h-3 border border-current',
}

const bars = computed(() =>
  props.runs.slice(-LENGTH).map(({ runId, status, at, flagged }) => {
    const shown = flagged && status === 'done' ? 'flagged' : status
    return { runId, at, ...STATUSES[shown], shape: SHAPES[shown] ?? 'h-1 bg-current' }
  }),
)
</script>

<template>
  <span
    v-if="bars.length > 0"
    role="img"
    :aria-label="`Last runs: ${bars.map((bar) => bar.word).join(', ')}`"
    class="relative flex h-3 shrink-0 items-end gap-0.5"
  >
    <span
      v-for="bar in bars"
      :key="bar.runId"
      class="w-1 rounded-[1.5px]"
      :class="[bar.colour, bar.shape]"
      :title="`${bar.word}, ${formatExact(bar.at)}`"
    />
  </span>
</template>
