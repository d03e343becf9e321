<script setup lang="ts">
import { computed } from 'vue'
import { HELD_MESSAGE, isHeld, watchedNumbers } from '@core/runs/carryover'
import type { Carryover, Task } from '@core/schema'
import { useData } from '../../state/data'
import DrawerSection from '../DrawerSection.vue'
import NumberChart from '../NumberChart.vue'

const props = defineProps<{ task: Task; carryover: Carryover | undefined }>()
const data = useData()

const source = computed(() => props.task.watch?.source)
const points = computed(() => (source.value ? watchedNumbers(props.carryover, source.value) : []))
</script>

<template>
  <p v-if="isHeld(carryover, task)" class="tinted p-3 text-warning">{{ HELD_MESSAGE }}</p>
  <DrawerSection v-if="source && points.length > 0" title="The watched number">
    <NumberChart
      :points="points"
      :source="source"
      :until="data.progress.get(task.id)?.lastHealthyAt ?? 0"
    />
  </DrawerSection>
</template>
