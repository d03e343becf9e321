<script setup lang="ts">
import { computed } from 'vue'
import { useNavigation } from '../state/navigation'
import PageFrame from '../ui/PageFrame.vue'
import { SECTIONS } from './sections'

const navigation = useNavigation()
// The section comes from the address, which anyone can mistype.
const current = computed(() => {
  const section = navigation.page.page === 'settings' && navigation.page.section
  return section && Object.hasOwn(SECTIONS, section) ? section : 'general'
})
</script>

<template>
  <PageFrame title="Settings">
    <nav
      aria-label="Settings sections"
      class="-mt-2 flex flex-wrap gap-x-5 border-b phone:gap-1.5 phone:border-b-0"
    >
      <button
        v-for="({ title }, section) in SECTIONS"
        :key="section"
        class="-mb-px border-b-2 py-2 font-medium phone:mb-0 phone:rounded-full phone:border phone:px-3.5"
        :class="
          section === current
            ? 'border-primary phone:text-primary'
            : 'border-transparent text-muted hover:text-base-content phone:border-line'
        "
        :aria-current="section === current ? 'page' : undefined"
        @click="navigation.go({ page: 'settings', section })"
      >
        {{ title }}
      </button>
    </nav>
    <div :key="current" class="flex flex-col gap-8">
      <component :is="view" v-for="(view, index) in SECTIONS[current].views" :key="index" />
    </div>
  </PageFrame>
</template>
