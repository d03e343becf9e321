<script setup lang="ts">
import { describeCondition } from '@core/harness/condition'
import { isForEach } from '@core/harness/items'
import { itemProgress } from '@core/runs/report'
import type { Condition, HarnessStep, HarnessStepReport } from '@core/schema'
import { CircleExclamationPoint, Repeat, Split } from '@lucide/vue'
import { computed } from 'vue'
import { STATUSES, type Status } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import { describeList, listName, STEP_KINDS } from './kinds'

const BORDERS: Partial<Record<Status, string>> = {
  running: 'border-primary',
  waiting: 'border-warning',
  failed: 'border-error',
  skipped: 'border-dashed text-muted',
}

const SIGNS = { above: '>', below: '<', equals: '=', contains: 'has', lacks: 'lacks' }
const shortCondition = ({ step, field, test, text }: Condition): string =>
  `${field ?? step} ${SIGNS[test]} ${text}`

const { step, report, needs, isFaulty } = defineProps<{
  step: HarnessStep
  report?: HarnessStepReport
  needs: string[]
  isFaulty?: boolean
}>()

const items = computed(() => report?.items ?? [])
const shareOf = (wanted: Status): string =>
  `${(100 * items.value.filter(({ status }) => status === wanted).length) / items.value.length}%`
const status = computed(() =>
  report?.status === 'done' && items.value.some((item) => item.status === 'failed')
    ? 'flagged'
    : report?.status,
)
const progress = computed(() => report && itemProgress(report))
const label = computed(() =>
  [
    step.name,
    status.value ? STATUSES[status.value].word : STEP_KINDS[step.kind].label,
    isFaulty && 'has a problem',
    isForEach(step) && (progress.value ?? describeList(step.forEach)),
    needs.length > 0 && `after ${needs.join(' and ')}`,
    step.when && `if ${describeCondition(step.when)}`,
  ]
    .filter(Boolean)
    .join(', '),
)
</script>

<template>
  <button
    type="button"
    class="frame absolute flex flex-col justify-center overflow-hidden px-2.5 text-left hover:bg-canvas aria-pressed:ring-3 aria-pressed:ring-primary/25"
    :class="isFaulty ? BORDERS.failed : status && BORDERS[status]"
    :aria-label="label"
    :title="label"
  >
    <span class="flex items-center gap-1.5">
      <StatusMark v-if="status" :status icon-only />
      <CircleExclamationPoint v-else-if="isFaulty" class="shrink-0 text-error" />
      <component :is="STEP_KINDS[step.kind].icon" v-else class="shrink-0 text-muted" />
      <span class="truncate font-medium">{{ step.name }}</span>
    </span>
    <span v-if="step.when" class="flex items-center gap-1.5 text-xs text-muted">
      <Split class="mx-0.5 size-3 shrink-0" />
      <span class="truncate">{{ shortCondition(step.when) }}</span>
    </span>
    <span v-if="isForEach(step)" class="flex items-center gap-1.5 text-xs text-muted tabular-nums">
      <Repeat class="mx-0.5 size-3 shrink-0" />
      <span class="truncate">{{
        progress ?? listName(step.forEach)?.split('.').at(-1) ?? 'a list'
      }}</span>
    </span>
    <span v-if="items.length > 0" class="absolute inset-x-0 bottom-0 flex h-0.75 bg-hover">
      <span class="bg-success transition-[width]" :style="{ width: shareOf('done') }" />
      <span class="bg-error transition-[width]" :style="{ width: shareOf('failed') }" />
    </span>
  </button>
</template>
