<script setup lang="ts">
import { computed } from 'vue'
import { watchedNumbers } from '@core/runs/carryover'
import type { RunView } from '@core/runs/report'
import DrawerSection from '../../scheduler/DrawerSection.vue'
import NumberChart from '../../scheduler/NumberChart.vue'
import { useLiveRow } from '../../state/live-query'

const props = defineProps<{ view: RunView }>()

const check = computed(() => props.view.steps.find((step) => step.type === 'watch'))
const shown = computed(() => (check.value?.shown?.kind === 'text' ? check.value.shown : undefined))
const source = computed(() => props.view.run.plan?.watch?.source)
const carryover = useLiveRow('carryover', () =>
  check.value?.number === undefined ? null : props.view.run.taskId,
)

/** The number's history as it was when this run saw it. */
const points = computed((): [number, number][] => {
  const { number, startedAt = 0 } = check.value ?? {}
  if (number === undefined || !source.value) return []
  const earlier = watchedNumbers(carryover.value, source.value).filter(([at]) => at < startedAt)
  return earlier.length > 0 ? [...earlier, [startedAt, number]] : []
})

/** Neighbouring lines with the same sign form one block. */
const blocks = computed(() => {
  const { name = '', text = '' } = shown.value ?? {}
  if (!name.startsWith('What changed')) return [{ text, colour: '' }]
  return (text.match(/^([-+]).*(?:\n\1.*)*|^[^-+\n].*/gm) ?? []).map((block) => ({
    text: block,
    colour: { '+': 'bg-success/10 text-success', '-': 'bg-error/10 text-error' }[block.charAt(0)],
  }))
})
</script>

<template>
  <DrawerSection v-if="check && shown" :title="shown.name.replace(/ \(.*/, '')">
    <p v-if="check.quiet" class="break-words">{{ shown.text }}</p>
    <div
      v-else
      role="region"
      :aria-label="shown.name"
      tabindex="0"
      class="frame max-h-56 overflow-y-auto bg-canvas py-2 font-mono text-xs"
    >
      <p
        v-for="({ text, colour }, index) in blocks"
        :key="index"
        class="px-2 break-words whitespace-pre-wrap"
        :class="colour"
        v-text="text"
      />
    </div>
    <NumberChart v-if="source && points.length > 0" v-bind="{ points, source }" :until="0" />
  </DrawerSection>
</template>
