<script setup lang="ts">
import { useMediaQuery } from '@vueuse/core'
import { computed, onBeforeUnmount, ref, useTemplateRef, watch } from 'vue'
import RunDetail from '../activity/run/RunDetail.vue'
import { useNavigation } from '../state/navigation'
import { useData } from '../state/data'
import AlwaysOnOffer from './AlwaysOnOffer.vue'
import DeleteTaskDialog from './DeleteTaskDialog.vue'
import EventDialogs from './events/EventDialogs.vue'
import TaskForm from './form/TaskForm.vue'
import TaskList from './list/TaskList.vue'
import TaskDetail from './task/TaskDetail.vue'

const data = useData()
const navigation = useNavigation()
const place = computed(() => navigation.drawer)
const panel = useTemplateRef('panel')
const savedId = ref<string>()
const filter = ref('')
const isFloating = useMediaQuery('(max-width: 1099px)')

/** After a reload, the form waits for its task. Once open it stays, even if the task is deleted. */
const formKey = computed<string | undefined>((shown) => {
  if (place.value?.drawer !== 'form') return undefined
  const { taskId } = place.value
  const key = JSON.stringify(place.value)
  return !taskId || data.taskById.has(taskId) || key === shown ? key : undefined
})

function showSaved(taskId: string): void {
  savedId.value = taskId
  navigation.go({ drawer: 'tasks' })
}

// The button that was pressed has gone with the last view, so the keyboard needs a new place.
watch(
  [place, panel],
  () => {
    if (place.value?.drawer !== 'tasks') savedId.value = undefined
    if (!panel.value?.contains(document.activeElement)) panel.value?.focus()
  },
  { flush: 'post' },
)

const opener = document.activeElement
onBeforeUnmount(() => {
  if (opener instanceof HTMLElement && panel.value?.contains(document.activeElement)) opener.focus()
})

/** The form stays, so that a stray key or click cannot cost an edit. */
function giveWay(): void {
  if (place.value?.drawer !== 'form') navigation.closeDrawer()
}

// Back can bring a page together with the drawer that was over it.
watch(
  [() => navigation.page, place],
  ([, now], [, before]) => isFloating.value && now === before && giveWay(),
)
</script>

<template>
  <aside
    ref="panel"
    aria-label="Scheduler"
    tabindex="-1"
    class="flex h-full w-105 max-w-full shrink-0 flex-col border-l bg-surface outline-none phone:w-full phone:border-l-0 phone:shadow-none"
    :class="{ 'absolute right-0 z-30 shadow-2xl': isFloating }"
    @keydown.esc="giveWay"
  >
    <TaskForm
      v-if="place?.drawer === 'form' && formKey"
      :key="formKey"
      :start="place"
      @saved="showSaved"
    />
    <TaskDetail
      v-else-if="place && 'taskId' in place && place.taskId"
      :key="place.taskId"
      :task-id="place.taskId"
    />
    <RunDetail v-else-if="place?.drawer === 'run'" :key="place.runId" :run-id="place.runId" />
    <TaskList v-else v-model:saved-id="savedId" v-model:filter="filter" />
    <!-- For a first task that came from a starter, a file or a chat. The form has its own. -->
    <AlwaysOnOffer v-if="place?.drawer !== 'form' && data.tasks.length > 0" v-slot="{ settle }">
      <button class="btn ml-auto btn-sm" @click="settle">Apply</button>
    </AlwaysOnOffer>
    <DeleteTaskDialog />
    <EventDialogs />
  </aside>
</template>
