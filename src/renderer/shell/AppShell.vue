<script setup lang="ts">
import { useLocalStorage } from '@vueuse/core'
import { computed, defineAsyncComponent, ref, watch } from 'vue'
import WhileAway from '../activity/WhileAway.vue'
import ChatPage from '../chat/ChatPage.vue'
import { configuring, renaming } from '../chat/session-actions'
import { useData } from '../state/data'
import { useLiveRow } from '../state/live-query'
import { useServices } from '../state/services'
import { isPhone, useBackToClose, useKeyboard } from '../ui/screen'
import { useToasts } from '../ui/toasts'
import { useNavigation } from '../state/navigation'
import { PAGES } from './pages'
import { useShortcuts } from './shortcuts'
import SideBar from './SideBar.vue'
import TabBar from './TabBar.vue'
import TopBar from './TopBar.vue'

const SchedulerDrawer = defineAsyncComponent(() => import('../scheduler/SchedulerDrawer.vue'))
const CommandPalette = defineAsyncComponent(() => import('./CommandPalette.vue'))
const SessionOptions = defineAsyncComponent(() => import('../chat/SessionOptions.vue'))
const RenameDialog = defineAsyncComponent(() => import('../chat/RenameDialog.vue'))

const data = useData()
const navigation = useNavigation()
const searching = ref(false)
const isKeyboardOpen = useKeyboard()

// On a phone the sidebar is a menu that fills the screen, until something is chosen from it.
const isPinned = useLocalStorage('zod-sidebar', true)
const isMenuOpen = ref(false)
const sidebar = computed({
  get: () => (isPhone.value ? isMenuOpen : isPinned).value,
  set: (isOpen) => ((isPhone.value ? isMenuOpen : isPinned).value = isOpen),
})
const closeMenu = (): void => void (isMenuOpen.value = false)
useBackToClose(() => isMenuOpen.value, closeMenu)
watch([() => navigation.page, () => navigation.drawer], closeMenu)

const isCovered = computed(() => isPhone.value && (sidebar.value || !!navigation.drawer))
/** A task, a run and the form take the whole screen, and have a way back. */
const hasTabs = computed(
  () => !isKeyboardOpen.value && (navigation.drawer?.drawer ?? 'tasks') === 'tasks',
)

const page = computed(() => PAGES.find(({ page }) => page === navigation.page.page))
const row = useLiveRow('sessions', () => navigation.sessionId)
// The sidebar's copy saves a blank frame while the row is read.
const session = computed(
  () => row.value ?? data.sessions.find(({ id }) => id === navigation.sessionId),
)

watch(
  () => navigation.sessionId && !session.value && !row.loading.value,
  (gone) => {
    if (!gone) return
    navigation.redirect({ page: 'chat' })
    useToasts().show('That session has been deleted.')
  },
  { flush: 'post' },
)

useServices().desktop?.onNavigate(navigation.go)
useShortcuts({
  search: () => (searching.value = !searching.value),
  newChat: () => navigation.go({ page: 'chat' }),
  scheduler: navigation.toggleDrawer,
  sidebar: () => (sidebar.value = !sidebar.value),
  settings: () => navigation.go({ page: 'settings' }),
})
</script>

<template>
  <div
    class="visible-area flex flex-col overflow-clip pt-[env(safe-area-inset-top)] pr-[env(safe-area-inset-right)] pb-(--safe-bottom) pl-[env(safe-area-inset-left)]"
  >
    <div class="relative flex min-h-0 flex-1">
      <SideBar
        v-if="sidebar"
        :class="{ 'absolute inset-0 z-35 bg-canvas': isPhone }"
        @search="searching = true"
      />
      <div class="flex min-w-0 flex-1 flex-col" :class="{ invisible: isCovered }">
        <TopBar v-if="!isPhone || !page" v-model:sidebar="sidebar" :session="session" />
        <main class="flex min-h-0 flex-1 flex-col">
          <WhileAway />
          <div class="min-h-0 flex-1">
            <component :is="page.view" v-if="page" />
            <ChatPage
              v-else-if="session || !navigation.sessionId"
              :key="session?.id"
              :session="session"
            />
          </div>
        </main>
      </div>
      <SchedulerDrawer v-if="navigation.drawer" :class="{ invisible: isPhone && sidebar }" />
    </div>
    <TabBar v-if="isPhone" v-show="hasTabs" v-model:menu="isMenuOpen" />
    <CommandPalette v-if="searching" @close="searching = false" />
    <SessionOptions v-if="configuring" :session="configuring" @close="configuring = null" />
    <RenameDialog v-if="renaming" :session="renaming" @close="renaming = null" />
  </div>
</template>
