<script setup lang="ts">
import { computed } from 'vue'
import AppDialog from '../../ui/AppDialog.vue'
import CopyLine from './CopyLine.vue'
import { useHook } from './hook'

const { taskId, secret } = defineProps<{ taskId: string; secret: string }>()
defineEmits<{ close: [] }>()
const hook = useHook(() => taskId)

const lines = computed(() => {
  const url = hook.value?.url
  const curl = `curl ${url} \\\n  -H "Authorization: Bearer ${secret}" \\\n  -d "Hello"`
  return url ? { Address: url, Secret: secret, 'Try it': curl } : { Secret: secret }
})
</script>

<template>
  <AppDialog
    open
    wide
    title="Your webhook"
    description="The secret is shown only now. Give it to GitHub or a Standard Webhooks sender, or send it as a Bearer token."
    @update:open="$emit('close')"
  >
    <div v-for="(text, label) in lines" :key="label" class="flex flex-col gap-1.5">
      <p class="font-medium">{{ label }}</p>
      <CopyLine :label="label" :text="text ?? ''" />
    </div>
    <template #actions>
      <button class="btn btn-primary" @click="$emit('close')">Done</button>
    </template>
  </AppDialog>
</template>
