<script setup lang="ts">
import { computed, defineAsyncComponent } from 'vue'
import { useNavigation } from './navigation'
import { PAGES } from './pages'

const SchedulerDrawer = defineAsyncComponent(() => import('../scheduler/SchedulerDrawer.vue'))
const navigation = useNavigation()
const view = computed(() => PAGES.find(({ page }) => page === navigation.page.page)?.view)
</script>

<template>
  <div class="relative flex h-screen">
    <nav class="flex w-60 flex-col border-r p-2">
      <button
        v-for="{ page, title } in PAGES"
        :key="page"
        class="btn btn-ghost"
        @click="navigation.go({ page })"
      >
        {{ title }}
      </button>
      <button class="btn" @click="navigation.go({ drawer: 'tasks' })">Scheduler</button>
    </nav>
    <main class="min-w-0 flex-1"><component :is="view" v-if="view" /></main>
    <SchedulerDrawer v-if="navigation.drawer" />
  </div>
</template>
