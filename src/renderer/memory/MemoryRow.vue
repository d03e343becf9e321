<script setup lang="ts">
import { Pencil, Pin, PinOff, Trash } from '@lucide/vue'
import { ref } from 'vue'
import { formatDate } from '@core/util/format'
import type { Memory } from '@core/schema'
import { transact } from '@core/store/transact'
import { forgetMemory, pinMemory } from '@core/agent/tools/memory'
import { useNavigation } from '../state/navigation'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import IconButton from '../ui/IconButton.vue'
import { useToasts } from '../ui/toasts'
import MemoryEditor from './MemoryEditor.vue'

const { memory } = defineProps<{ memory: Memory }>()
const services = useServices()
const navigation = useNavigation()
const now = useNow()
const { attempt, show } = useToasts()
const editing = ref(false)

async function forget(forgotten: Memory): Promise<void> {
  await forgetMemory(services, forgotten.id)
  show('Memory deleted.', {
    undo: () => transact(services.store, (tx) => tx.put('memory', forgotten)),
  })
}
</script>

<template>
  <li class="px-4 py-3">
    <MemoryEditor v-if="editing" :memory="memory" @close="editing = false" />
    <div v-else class="flex items-start gap-1">
      <div class="min-w-0 flex-1 pr-2">
        <p class="wrap-anywhere whitespace-pre-line">{{ memory.text }}</p>
        <p class="mt-0.5 text-xs text-muted">
          {{ formatDate(memory.createdAt, now) }} ·
          <button
            v-if="memory.runId"
            type="button"
            class="link"
            @click="navigation.go({ drawer: 'run', runId: memory.runId })"
          >
            Saved by a run
          </button>
          <template v-else>Written by you</template>
          <span v-if="memory.pinned" class="text-primary">
            · Pinned: every chat and run gets it</span
          >
        </p>
      </div>
      <IconButton
        :icon="memory.pinned ? PinOff : Pin"
        :label="memory.pinned ? 'Unpin memory' : 'Pin memory'"
        @click="attempt(() => pinMemory(services, memory.id, !memory.pinned))"
      />
      <IconButton :icon="Pencil" label="Edit memory" @click="editing = true" />
      <IconButton :icon="Trash" label="Delete memory" @click="attempt(() => forget(memory))" />
    </div>
  </li>
</template>
