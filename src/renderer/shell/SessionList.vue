<script setup lang="ts">
import { computed, ref } from 'vue'
import { useData } from '../state/data'
import SessionRow from './SessionRow.vue'
import SideRow from './SideRow.vue'
import TaskSessions from './TaskSessions.vue'

const GROUPS_PAGE = 6

const data = useData()
const groupLimit = ref(GROUPS_PAGE)
const pinned = computed(() => data.sessions.filter((session) => session.pinned))
const chats = computed(() => data.sessions.filter((session) => !session.pinned && !session.taskId))

/** In the tasks' own order, so that a run does not move rows under the pointer. */
const groups = computed(() => {
  const recent = new Map(
    data.sessions.flatMap(({ taskId, title }) => (taskId ? [[taskId, title]] : [])),
  )
  // A frequent task can push the others' sessions out of the recent ones.
  const living = data.tasks.filter(
    ({ id, delivery }) =>
      recent.has(id) || (delivery.kind !== 'existing' && data.progress.get(id)?.lastSuccess),
  )
  const deleted = [...recent].filter(([id]) => !data.taskById.has(id))
  return [...living, ...deleted.map(([id, name]) => ({ id, name }))]
})
</script>

<template>
  <div class="relative min-h-0 flex-1 space-y-3 overflow-y-auto p-2">
    <section v-if="pinned.length" aria-label="Pinned">
      <p class="px-2 py-1 section-title">Pinned</p>
      <SessionRow v-for="session in pinned" :key="session.id" :session="session" />
    </section>
    <section v-if="groups.length" aria-label="From tasks">
      <p class="px-2 py-1 section-title">From tasks</p>
      <TaskSessions
        v-for="{ id, name } in groups.slice(0, groupLimit)"
        :key="id"
        :task-id="id"
        :name="name"
      />
      <SideRow
        v-if="groups.length > groupLimit"
        label="More tasks"
        class="text-muted"
        @click="groupLimit *= 3"
      />
    </section>
    <section aria-label="Chats">
      <p class="px-2 py-1 section-title">Chats</p>
      <SessionRow v-for="session in chats" :key="session.id" :session="session" />
      <p v-if="chats.length === 0" class="px-2 py-1 text-muted">None yet</p>
      <SideRow
        v-if="data.hasMoreSessions"
        label="Older chats"
        class="text-muted"
        @click="data.loadMoreSessions"
      />
    </section>
  </div>
</template>
