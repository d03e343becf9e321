<script setup lang="ts">
import type { Progress, Task } from '@core/schema'
import { Play } from '@lucide/vue'
import { computed } from 'vue'
import { useNavigation } from '../../state/navigation'
import AppMenu from '../../ui/AppMenu.vue'
import IconButton from '../../ui/IconButton.vue'
import { STATUSES } from '../../ui/status'
import StatusMark from '../../ui/StatusMark.vue'
import RunStrip from '../RunStrip.vue'
import { useTaskActions } from '../task-actions'
import { useTaskState } from '../task-state'
import TaskSwitch from '../TaskSwitch.vue'
import TaskTrouble from '../TaskTrouble.vue'

const props = defineProps<{ task: Task; progress: Progress | undefined }>()
const navigation = useNavigation()
const actions = useTaskActions()
const state = useTaskState(() => props.task)

const hasFailed = computed(() => props.progress?.lastRun?.status === 'failed')
const preview = computed(() => (hasFailed.value ? '' : props.progress?.lastRun?.preview))
</script>

<template>
  <article
    :aria-label="task.name"
    class="relative mx-1.5 flex gap-2.5 rounded-box py-2 pr-1.5 pl-2.5 hover:bg-hover"
  >
    <StatusMark :status="state.status" icon-only class="h-5" />
    <div class="min-w-0 flex-1">
      <div class="flex items-baseline gap-3 pr-1.5">
        <button
          class="min-w-0 flex-1 truncate text-left font-medium outline-none after:absolute after:inset-0 after:rounded-box after:outline-primary focus-visible:after:outline-2"
          @click="navigation.go({ drawer: 'task', taskId: task.id })"
        >
          {{ task.name }}
        </button>
        <span
          class="shrink-0 text-xs tabular-nums"
          :class="state.activity ? STATUSES[state.status].colour : 'text-muted'"
        >
          {{ state.activity ?? state.next }}
        </span>
      </div>
      <div class="mt-0.5 flex items-center gap-3 pr-1.5 text-xs text-muted">
        <p class="min-w-0 flex-1 truncate">{{ state.summary }}</p>
        <RunStrip :runs="progress?.recent ?? []" />
      </div>
      <div class="-mb-1 flex items-center gap-2">
        <p class="min-w-0 flex-1 truncate text-xs text-muted">
          <span :class="{ 'text-error': hasFailed }">{{ state.last ?? 'No result yet' }}</span>
          <template v-if="preview"> · {{ preview }}</template>
        </p>
        <div class="relative flex items-center">
          <IconButton :icon="Play" label="Run now" @click="actions.run(task.id)" />
          <TaskSwitch :task="task" />
          <AppMenu label="Task actions" :items="actions.menuOf(task)" />
        </div>
      </div>
      <TaskTrouble
        v-if="progress"
        :progress="progress"
        :undelivered="state.undelivered"
        class="mt-1 pr-1.5 text-xs"
      />
    </div>
  </article>
</template>
