<script setup lang="ts">
import { CalendarClock, Plus, Search } from '@lucide/vue'
import { VList } from 'virtua/vue'
import { computed } from 'vue'
import { useNavigation } from '../../state/navigation'
import { useData } from '../../state/data'
import { useNow } from '../../state/now'
import ImportButton from '../../transfer/ImportButton.vue'
import StarterList from '../../transfer/StarterList.vue'
import EmptyState from '../../ui/EmptyState.vue'
import DrawerHeader from '../DrawerHeader.vue'
import { groupTasks } from './groups'
import RehearsalOffer from './RehearsalOffer.vue'
import RunnerLine from './RunnerLine.vue'
import TaskRow from './TaskRow.vue'
import TimerList from './TimerList.vue'

/** Fewer than this fit on a screen, where a filter is only clutter. */
const FILTER_FROM = 8

const savedId = defineModel<string>('savedId')
const filter = defineModel<string>('filter', { required: true })
const data = useData()
const navigation = useNavigation()
const now = useNow()

const saved = computed(() => data.taskById.get(savedId.value ?? ''))
// Apart from `items`, so that the list is sorted again at midnight and not every second.
const tomorrowAt = computed(() => new Date(now.value).setHours(24, 0, 0, 0))

const matching = computed(() => {
  const words = filter.value.trim().toLowerCase()
  const has = (text: string): boolean => text.toLowerCase().includes(words)
  return words
    ? data.tasks.filter((task) => has(task.name) || has(task.command ?? task.prompt))
    : data.tasks
})

const items = computed(() => {
  const entries = matching.value.map((task) => ({ task, progress: data.progress.get(task.id) }))
  return groupTasks(entries, tomorrowAt.value)
})
</script>

<template>
  <DrawerHeader title="Scheduler">
    <ImportButton />
    <button class="btn btn-primary btn-sm" @click="navigation.go({ drawer: 'form' })">
      <Plus />New task
    </button>
  </DrawerHeader>
  <RunnerLine />
  <RehearsalOffer v-if="saved" :task="saved" @dismiss="savedId = undefined" />

  <label v-if="data.tasks.length >= FILTER_FROM || filter" class="input mx-3 mt-3 w-auto shrink-0">
    <Search class="text-muted" />
    <input v-model="filter" type="search" aria-label="Filter tasks" placeholder="Filter tasks" />
  </label>

  <div v-if="data.tasks.length === 0" class="relative overflow-y-auto px-4 pb-4">
    <EmptyState
      :icon="CalendarClock"
      title="Nothing is scheduled"
      description="A task is a prompt that runs by itself."
    />
    <StarterList />
  </div>
  <EmptyState v-else-if="items.length === 0" :icon="Search" title="No task matches" />
  <VList v-else v-slot="{ item }" :data="items" class="min-h-0 flex-1 pb-2">
    <h3 v-if="'heading' in item" :key="item.heading" class="section-title px-4 pt-4 pb-1">
      {{ item.heading }} <span class="ml-1 font-normal tabular-nums">{{ item.count }}</span>
    </h3>
    <TaskRow v-else :key="item.task.id" v-bind="item" />
  </VList>
  <TimerList />
</template>
