<script setup lang="ts">
import { Activity, CalendarClock, Inbox, Menu, MessageSquare } from '@lucide/vue'
import { computed, ref, watchEffect } from 'vue'
import { useNavigation } from '../state/navigation'
import InboxCount from './InboxCount.vue'

const TABS = [
  { id: 'chat', label: 'Chat', icon: MessageSquare },
  { id: 'scheduler', label: 'Scheduler', icon: CalendarClock },
  { id: 'inbox', label: 'Inbox', icon: Inbox },
  { id: 'activity', label: 'Activity', icon: Activity },
  { id: 'menu', label: 'Menu', icon: Menu },
] as const

type Tab = (typeof TABS)[number]['id']

const isMenuOpen = defineModel<boolean>('menu', { required: true })
const navigation = useNavigation()

const current = computed((): Tab => {
  if (isMenuOpen.value) return 'menu'
  if (navigation.drawer) return 'scheduler'
  return TABS.find(({ id }) => id === navigation.page.page)?.id ?? 'menu'
})

/** The Chat tab returns to the chat that was left. */
const sessionId = ref<string>()
watchEffect(() => navigation.page.page === 'chat' && (sessionId.value = navigation.sessionId))

function open(tab: Tab): void {
  isMenuOpen.value = tab === 'menu' && !isMenuOpen.value
  if (tab === 'scheduler') navigation.go({ drawer: 'tasks' })
  else if (tab === 'chat') navigation.go({ page: tab, sessionId: sessionId.value })
  else if (tab !== 'menu') navigation.go({ page: tab })
}
</script>

<template>
  <nav aria-label="Tabs" class="flex shrink-0 border-t select-none">
    <button
      v-for="{ id, label, icon } in TABS"
      :key="id"
      class="relative flex h-14 min-w-0 flex-1 flex-col items-center justify-center gap-0.5 text-[0.6875rem]/4 font-medium"
      :class="id === current ? 'text-primary' : 'text-muted'"
      :aria-current="id === current ? 'page' : undefined"
      @click="open(id)"
    >
      <component :is="icon" class="size-5.5" />
      {{ label }}
      <InboxCount v-if="id === 'inbox'" class="absolute top-1 left-1/2 ml-1" />
    </button>
  </nav>
</template>
