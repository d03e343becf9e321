<script setup lang="ts">
import { Send } from '@lucide/vue'
import { computed } from 'vue'
import type { Task } from '@core/schema'
import DrawerSection from '../DrawerSection.vue'
import HookAddress from './HookAddress.vue'
import LastEvents from './LastEvents.vue'

const { task, most = 8 } = defineProps<{ task: Task; most?: number; testLabel?: string }>()
defineEmits<{ test: [] }>()
const isManual = computed(() => task.schedule.kind === 'manual')
</script>

<template>
  <HookAddress v-if="task.schedule.kind === 'webhook'" :task-id="task.id" />
  <DrawerSection :title="isManual ? 'Last inputs' : 'Last events'">
    <template #aside>
      <button type="button" class="btn btn-xs" @click="$emit('test')">
        <Send class="size-3" />{{
          testLabel ?? (isManual ? 'Run with input' : 'Send a test event')
        }}
      </button>
    </template>
    <LastEvents :task-id="task.id" :most="most" />
  </DrawerSection>
</template>
