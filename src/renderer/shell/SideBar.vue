<script setup lang="ts">
import { Search, SquarePen } from '@lucide/vue'
import { computed } from 'vue'
import { useNavigation } from '../state/navigation'
import { isPhone } from '../ui/screen'
import InboxCount from './InboxCount.vue'
import { PAGES } from './pages'
import SessionList from './SessionList.vue'
import { keysOf } from './shortcuts'
import SideRow from './SideRow.vue'

defineEmits<{ search: [] }>()
const navigation = useNavigation()
// A phone has tabs for these two.
const pages = computed(() =>
  PAGES.filter(({ page }) => !isPhone.value || (page !== 'inbox' && page !== 'activity')),
)
</script>

<template>
  <nav
    aria-label="Main"
    class="flex shrink-0 flex-col"
    :class="isPhone ? 'w-full' : 'w-52 border-r lg:w-60'"
  >
    <p
      v-if="!isPhone"
      class="flex h-12 shrink-0 items-center px-4 text-base font-semibold tracking-tight"
    >
      Zod
    </p>
    <div class="px-2 pb-1 phone:grid phone:grid-cols-2 phone:border-b phone:pt-1">
      <SideRow
        label="New chat"
        :icon="SquarePen"
        :title="keysOf('newChat')"
        :current="navigation.page.page === 'chat' && !navigation.sessionId"
        @click="navigation.go({ page: 'chat' })"
      />
      <SideRow label="Search" :icon="Search" @click="$emit('search')">
        <kbd aria-hidden="true" class="font-sans text-xs text-muted touch:hidden">{{
          keysOf('search')
        }}</kbd>
      </SideRow>
    </div>
    <SessionList />
    <div class="border-t p-2 phone:grid phone:grid-cols-2">
      <SideRow
        v-for="{ page, title, icon } in pages"
        :key="page"
        :label="title"
        :icon="icon"
        :current="navigation.page.page === page"
        @click="navigation.go({ page })"
      >
        <InboxCount v-if="page === 'inbox'" />
      </SideRow>
    </div>
  </nav>
</template>
