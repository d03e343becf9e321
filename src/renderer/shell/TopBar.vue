<script setup lang="ts">
import type { Session } from '@core/schema'
import { CalendarClock, LoaderCircle, PanelLeft, SquarePen } from '@lucide/vue'
import { computed, defineAsyncComponent } from 'vue'
import { menuFor } from '../chat/session-actions'
import { useData } from '../state/data'
import AppMenu from '../ui/AppMenu.vue'
import IconButton from '../ui/IconButton.vue'
import { isPhone } from '../ui/screen'
import { useNavigation } from '../state/navigation'
import { keysOf } from './shortcuts'

const SessionGrants = defineAsyncComponent(() => import('../chat/SessionGrants.vue'))

const props = defineProps<{ session?: Session }>()
const sidebar = defineModel<boolean>('sidebar', { required: true })
const data = useData()
const navigation = useNavigation()

const task = computed(() => data.taskById.get(props.session?.taskId ?? ''))
const busy = computed(() => data.openRuns.some((run) => run.taskId && run.status === 'running'))
</script>

<template>
  <header class="flex h-12 shrink-0 items-center gap-1 border-b px-2.5 phone:px-1.5">
    <IconButton
      :icon="PanelLeft"
      :label="sidebar ? 'Hide the sidebar' : 'Show the sidebar'"
      @click="sidebar = !sidebar"
    />
    <template v-if="session">
      <p class="ml-1 truncate font-medium">{{ session.title }}</p>
      <AppMenu label="Session actions" :items="menuFor(session)" />
      <SessionGrants v-if="session.grants.length" :session="session" />
      <button
        v-if="task"
        class="btn btn-ghost btn-sm text-muted"
        @click="navigation.go({ drawer: 'task', taskId: task.id })"
      >
        Open task
      </button>
    </template>
    <IconButton
      v-if="isPhone"
      :icon="SquarePen"
      label="New chat"
      class="ml-auto"
      @click="navigation.go({ page: 'chat' })"
    />
    <button
      v-else
      class="btn ml-auto btn-sm"
      :aria-expanded="navigation.drawer !== null"
      :title="keysOf('scheduler')"
      @click="navigation.toggleDrawer"
    >
      <LoaderCircle v-if="busy" class="animate-spin text-primary" />
      <CalendarClock v-else class="text-primary" />
      Scheduler
    </button>
  </header>
</template>
