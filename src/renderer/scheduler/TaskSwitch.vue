<script setup lang="ts">
import type { Task } from '@core/schema'
import { isEnabled } from '@core/tasks/progress'
import { computed } from 'vue'
import { useData } from '../state/data'
import { useTaskActions } from './task-actions'

const props = defineProps<{ task: Task }>()
const data = useData()
const actions = useTaskActions()
const isOn = computed(() => isEnabled(props.task, data.progress.get(props.task.id)))

async function flip(event: Event): Promise<void> {
  const box = event.target as HTMLInputElement
  await actions.setEnabled(props.task.id, box.checked)
  // A refusal changes no row, so nothing else would put the switch back.
  box.checked = isOn.value
}
</script>

<template>
  <input
    type="checkbox"
    role="switch"
    class="toggle mx-1 toggle-primary toggle-sm"
    aria-label="Enabled"
    :title="isOn ? 'Turn off' : 'Turn on'"
    :checked="isOn"
    @change="flip"
  />
</template>
