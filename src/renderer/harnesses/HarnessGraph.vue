<script setup lang="ts">
import { needsOf } from '@core/harness/check'
import { isForEach } from '@core/harness/items'
import type { HarnessStep, HarnessStepReport } from '@core/schema'
import { useElementSize } from '@vueuse/core'
import { computed, ref, useTemplateRef } from 'vue'
import { layOut } from './graph'
import GraphNode from './GraphNode.vue'

const LINE_HEIGHT = 18
const PLAIN_HEIGHT = 40
const ARROWS: Record<string, number> = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }

/** With `reports`, which are in the order of `steps`, it shows how far a run is. */
const { steps, reports } = defineProps<{
  steps: HarnessStep[]
  reports?: HarnessStepReport[]
  picked?: number
  /** The indexes of the steps that cannot be saved. */
  faulty?: number[]
}>()
defineEmits<{ pick: [index: number] }>()

const box = useTemplateRef('box')
const { width } = useElementSize(box)
const nodeHeight = computed(() => {
  const lines = steps.map((step) => Number(!!step.when) + Number(isForEach(step)))
  return PLAIN_HEIGHT + LINE_HEIGHT * Math.max(0, ...lines)
})
const layout = computed(() => layOut(steps, width.value, nodeHeight.value))

const hasBegun = (index: number): boolean =>
  !['pending', 'skipped', undefined].includes(reports?.[index]?.status)

// The graph is one stop for the Tab key, and the arrows move within it.
const focused = ref(0)
function move({ key }: KeyboardEvent): void {
  box.value?.querySelectorAll('button')[focused.value + (ARROWS[key] ?? 0)]?.focus()
}
</script>

<template>
  <div ref="box" class="overflow-x-auto p-3">
    <div
      role="toolbar"
      aria-label="Graph"
      class="relative mx-auto"
      :style="{ width: `${layout.width}px`, height: `${layout.height}px` }"
      @keydown.up.down.left.right.prevent="move"
    >
      <svg class="absolute size-full overflow-visible" fill="none" aria-hidden="true">
        <path
          v-for="{ from, to, path } in layout.edges"
          :key="`${from}-${to}`"
          :d="path"
          class="transition-colors"
          :class="hasBegun(to) ? 'stroke-primary' : 'stroke-muted/50'"
          stroke-width="1.5"
          :stroke-dasharray="steps[to]?.when ? '3 4' : undefined"
        />
      </svg>
      <GraphNode
        v-for="(step, index) in steps"
        :key="index"
        :step
        :report="reports?.[index]"
        :needs="needsOf(steps, index)"
        :is-faulty="faulty?.includes(index)"
        :aria-pressed="reports && picked === index"
        :tabindex="index === Math.min(focused, steps.length - 1) ? 0 : -1"
        :style="{
          left: `${layout.nodes[index]?.left}px`,
          top: `${layout.nodes[index]?.top}px`,
          width: `${layout.nodeWidth}px`,
          height: `${nodeHeight}px`,
        }"
        @focus="focused = index"
        @click="$emit('pick', index)"
      />
    </div>
  </div>
</template>
