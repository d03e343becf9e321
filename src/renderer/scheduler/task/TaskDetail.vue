<script setup lang="ts">
import { CalendarClock, Play } from '@lucide/vue'
import { computed } from 'vue'
import { isEventSchedule } from '@core/schema'
import { queries } from '@core/store/queries'
import RunList from '../../activity/RunList.vue'
import RunRow from '../../activity/RunRow.vue'
import VersionsButton from '../../review/VersionsButton.vue'
import { useData } from '../../state/data'
import { useLiveRow, useLiveScan } from '../../state/live-query'
import AppMenu from '../../ui/AppMenu.vue'
import EmptyState from '../../ui/EmptyState.vue'
import DrawerHeader from '../DrawerHeader.vue'
import DrawerSection from '../DrawerSection.vue'
import TaskEvents from '../events/TaskEvents.vue'
import RunStrip from '../RunStrip.vue'
import { useTaskActions } from '../task-actions'
import TaskSwitch from '../TaskSwitch.vue'
import TaskAccess from './TaskAccess.vue'
import TaskOverview from './TaskOverview.vue'
import TaskWatch from './TaskWatch.vue'

const props = defineProps<{ taskId: string }>()
const data = useData()
const actions = useTaskActions()

const task = computed(() => data.taskById.get(props.taskId))
const carryover = useLiveRow('carryover', () => props.taskId)
const examples = useLiveScan(() => queries.examplesOf(props.taskId, { reverse: true }))
</script>

<template>
  <DrawerHeader :title="task?.name ?? 'Task'" :back="{ drawer: 'tasks' }">
    <template v-if="task">
      <TaskSwitch :task="task" />
      <button class="btn btn-sm" @click="actions.run(taskId)">
        <Play class="size-3.5" />Run now
      </button>
      <AppMenu label="Task actions" :items="actions.menuOf(task)" />
    </template>
  </DrawerHeader>
  <div v-if="task" class="relative flex flex-col gap-6 overflow-y-auto p-4">
    <TaskOverview :task="task" />
    <TaskEvents
      v-if="isEventSchedule(task.schedule) || task.schedule.kind === 'manual'"
      :task="task"
      @test="actions.inputFor = taskId"
    />
    <TaskWatch v-if="task.watch" :task="task" :carryover="carryover" />
    <DrawerSection v-if="task.command" title="Command">
      <p class="font-mono text-xs wrap-anywhere whitespace-pre-wrap">{{ task.command }}</p>
    </DrawerSection>
    <DrawerSection v-else-if="task.prompt" title="Prompt">
      <p class="line-clamp-8 break-words whitespace-pre-wrap">{{ task.prompt }}</p>
    </DrawerSection>
    <DrawerSection v-if="carryover?.note" title="Its note for the next run">
      <p class="break-words whitespace-pre-wrap">{{ carryover.note }}</p>
    </DrawerSection>
    <TaskAccess :task="task" />
    <VersionsButton table="tasks" :row="task" class="self-start btn-sm" />
    <DrawerSection v-if="examples.length > 0" title="Examples">
      <ul aria-label="Examples" class="-mx-2.5">
        <li v-for="run in examples" :key="run.id"><RunRow :run untitled dated /></li>
      </ul>
    </DrawerSection>
    <DrawerSection title="Runs">
      <template #aside><RunStrip :runs="data.progress.get(taskId)?.recent ?? []" /></template>
      <RunList :task-id="taskId" class="-mx-2.5">
        <p class="px-2.5 text-muted">It has not run yet.</p>
      </RunList>
    </DrawerSection>
  </div>
  <EmptyState v-else :icon="CalendarClock" title="This task has been deleted" />
</template>
