<script setup lang="ts">
import type { Task } from '@core/schema'
import { FlaskConical, X } from '@lucide/vue'
import IconButton from '../../ui/IconButton.vue'
import { useTaskActions } from '../task-actions'

defineProps<{ task: Task }>()
defineEmits<{ dismiss: [] }>()
const actions = useTaskActions()
</script>

<template>
  <div
    role="status"
    class="tinted mx-3 mt-3 flex animate-appear items-center gap-2 py-2 pr-1.5 pl-3 text-primary"
  >
    <div class="min-w-0 flex-1">
      <p class="truncate font-medium text-base-content">Saved “{{ task.name }}”</p>
      <p class="text-xs text-muted">Try it with real reads and no writes.</p>
    </div>
    <button class="btn btn-sm" @click="actions.rehearse(task.id)"><FlaskConical />Rehearse</button>
    <IconButton :icon="X" label="Dismiss" @click="$emit('dismiss')" />
  </div>
</template>
