<script setup lang="ts">
import type { RunView } from '@core/runs/report'
import { computed, ref } from 'vue'
import HarnessStepLine from '../chat/HarnessStepLine.vue'
import { saidIn } from '../chat/live-answer'
import { useLiveText } from '../state/live-text'
import HarnessGraph from './HarnessGraph.vue'

const { view } = defineProps<{ view: RunView }>()
const live = useLiveText(() => view.run.id)
const picked = ref<number>()
const reports = computed(() => view.report.harness?.steps)
const shown = computed(() => reports.value?.[picked.value ?? -1])
</script>

<template>
  <div v-if="view.run.plan?.harness" class="frame shrink-0 overflow-hidden">
    <HarnessGraph
      :steps="view.run.plan.harness.steps"
      :reports
      :picked
      class="bg-canvas"
      @pick="picked = picked === $event ? undefined : $event"
    />
    <ul v-if="shown" class="border-t">
      <HarnessStepLine
        :key="shown.name"
        :step="shown"
        :run-id="view.run.id"
        :live-text="saidIn(live, shown.name)"
        starts-open
      />
    </ul>
  </div>
</template>
