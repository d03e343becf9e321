<script setup lang="ts">
import { computed } from 'vue'
import type { HarnessStep } from '@core/schema'
import { quoteNames } from '@core/util/text'
import { useData } from '../state/data'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'
import WarningLine from '../ui/WarningLine.vue'
import { useMcp } from './mcp'

const { name } = defineProps<{ name: string }>()
defineEmits<{ close: [] }>()
const mcp = useMcp()
const data = useData()
const { attempt } = useToasts()

const isOurs = (tool: string): boolean => tool.startsWith(`${name}/`)
const toolsOf = (step: HarnessStep): string[] =>
  step.kind === 'tool' ? [step.tool] : (step.kind === 'agent' && step.tools) || []
const users = computed(() => [
  ...data.tasks.filter(
    ({ tools, grants, watch }) =>
      [...(tools ?? []), ...grants].some(isOurs) ||
      (watch?.source.kind === 'tool' && isOurs(watch.source.tool)),
  ),
  ...data.harnesses.filter(({ steps }) => steps.flatMap(toolsOf).some(isOurs)),
])
</script>

<template>
  <AppDialog
    open
    :title="`Remove ${name}?`"
    description="Its keys and sign-in are deleted, and tasks and sessions lose its tools and their grants for them."
    @update:open="$emit('close')"
  >
    <template v-if="users.length > 0" #default>
      <WarningLine>It is used by {{ quoteNames(users) }}.</WarningLine>
    </template>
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
