<script setup lang="ts">
import { ref } from 'vue'
import AppDialog from '../../ui/AppDialog.vue'
import { useTaskActions } from '../task-actions'
import CopyLine from './CopyLine.vue'
import { useHook } from './hook'

const { taskId } = defineProps<{ taskId: string }>()
const actions = useTaskActions()
const hook = useHook(() => taskId)
const isAsking = ref(false)

function replace(): void {
  isAsking.value = false
  void actions.makeSecret(taskId)
}
</script>

<template>
  <div v-if="hook" class="flex flex-col gap-2">
    <CopyLine label="Webhook address" :text="hook.url" />
    <div v-if="hook.hasSecret" class="flex items-center gap-3 text-xs text-muted">
      <p class="flex-1">A POST here needs the task's secret.</p>
      <button type="button" class="btn btn-ghost btn-xs" @click="isAsking = true">
        Replace secret
      </button>
    </div>
    <div v-else class="tinted flex items-center gap-3 p-3 text-warning">
      <p class="flex-1">It has no secret yet, so every webhook is refused.</p>
      <button type="button" class="btn btn-sm" @click="replace">Make a secret</button>
    </div>
    <AppDialog
      v-model:open="isAsking"
      title="Replace the secret?"
      description="Senders are refused until they have the new one."
    >
      <template #actions>
        <button class="btn" @click="isAsking = false">Keep it</button>
        <button class="btn btn-error" @click="replace">Replace</button>
      </template>
    </AppDialog>
  </div>
</template>
