<script setup lang="ts">
import { Brain, Plus } from '@lucide/vue'
import { computed, ref } from 'vue'
import { useData } from '../state/data'
import EmptyState from '../ui/EmptyState.vue'
import PageFrame from '../ui/PageFrame.vue'
import MemoryEditor from './MemoryEditor.vue'
import MemoryRow from './MemoryRow.vue'

const PAGE_SIZE = 100

const data = useData()
const adding = ref(false)
const filter = ref('')
const shown = ref(PAGE_SIZE)
const matching = computed(() => {
  const wanted = filter.value.trim().toLowerCase()
  return data.memory.filter(({ text }) => text.toLowerCase().includes(wanted))
})
</script>

<template>
  <PageFrame title="Memory" description="What the agent keeps between chats and runs.">
    <template #actions>
      <input
        v-if="data.memory.length > 0"
        v-model="filter"
        type="search"
        class="input w-44"
        aria-label="Filter memories"
        placeholder="Filter"
      />
      <button type="button" class="btn" @click="adding = true">
        <Plus aria-hidden="true" /> Add memory
      </button>
    </template>
    <MemoryEditor v-if="adding" class="frame px-4 py-3" @close="adding = false" />
    <ul v-if="matching.length > 0" class="frame divide-y">
      <MemoryRow v-for="memory in matching.slice(0, shown)" :key="memory.id" :memory="memory" />
    </ul>
    <EmptyState v-else-if="data.memory.length > 0" :icon="Brain" title="No memory matches" />
    <EmptyState
      v-else-if="!adding"
      :icon="Brain"
      title="Nothing remembered yet"
      description="Say “Remember that…” in a chat, or add a memory here."
    />
    <button
      v-if="matching.length > shown"
      type="button"
      class="btn self-center"
      @click="shown += PAGE_SIZE"
    >
      Show more
    </button>
  </PageFrame>
</template>
