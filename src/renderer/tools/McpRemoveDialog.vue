<script setup lang="ts">
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'
import { useMcp } from './mcp'

defineProps<{ name: string }>()
defineEmits<{ close: [] }>()
const mcp = useMcp()
const { attempt } = useToasts()
</script>

<template>
  <AppDialog
    open
    :title="`Remove ${name}?`"
    description="Its keys and sign-in are deleted, and tasks and sessions lose its tools and their grants for them."
    @update:open="$emit('close')"
  >
    <template #actions>
      <button type="button" class="btn" @click="$emit('close')">Cancel</button>
      <button
        type="button"
        class="btn btn-error"
        @click="attempt(() => mcp.change('remove', name))"
      >
        Remove
      </button>
    </template>
  </AppDialog>
</template>
