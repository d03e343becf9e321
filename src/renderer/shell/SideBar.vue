<script setup lang="ts">
import { Search, SquarePen } from '@lucide/vue'
import { computed } from 'vue'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { PAGES } from './pages'
import SessionList from './SessionList.vue'
import { keysOf } from './shortcuts'
import SideRow from './SideRow.vue'

defineEmits<{ search: [] }>()
const data = useData()
const navigation = useNavigation()
const waiting = computed(() => data.openRuns.filter((run) => run.waiting).length)
</script>

<template>
  <nav aria-label="Main" class="flex w-52 shrink-0 flex-col border-r lg:w-60">
    <p class="flex h-12 shrink-0 items-center px-4 text-base font-semibold tracking-tight">Zod</p>
    <div class="px-2 pb-1">
      <SideRow
        label="New chat"
        :icon="SquarePen"
        :title="keysOf('newChat')"
        :current="navigation.page.page === 'chat' && !navigation.sessionId"
        @click="navigation.go({ page: 'chat' })"
      />
      <SideRow label="Search" :icon="Search" @click="$emit('search')">
        <kbd aria-hidden="true" class="font-sans text-xs text-muted">{{ keysOf('search') }}</kbd>
      </SideRow>
    </div>
    <SessionList />
    <div class="border-t p-2">
      <SideRow
        v-for="{ page, title, icon } in PAGES"
        :key="page"
        :label="title"
        :icon="icon"
        :current="navigation.page.page === page"
        @click="navigation.go({ page })"
      >
        <span
          v-if="page === 'inbox' && waiting"
          class="min-w-4.5 rounded-full bg-warning px-1 text-center text-xs/4.5 font-medium text-warning-content"
        >
          {{ waiting }}
        </span>
      </SideRow>
    </div>
  </nav>
</template>
