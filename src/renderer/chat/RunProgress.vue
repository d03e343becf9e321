<script setup lang="ts">
import { formatElapsed } from '@core/util/format'
import type { Run } from '@core/schema'
import { computed } from 'vue'
import { useNow } from '../state/now'

const props = defineProps<{ run: Run }>()
const now = useNow()

const words = computed(() => {
  const { trigger, title, status, retries } = props.run
  const doing =
    trigger === 'chat'
      ? 'Working'
      : status === 'queued'
        ? `${title} is queued`
        : `${title} is running`
  const reason = retries.at(-1)?.reason
  return reason ? `${doing}, trying again: ${reason}` : doing
})
</script>

<template>
  <p class="flex min-h-7 items-center gap-2 text-sm text-muted">
    <span class="mx-1 size-2 shrink-0 animate-pulse rounded-full bg-primary" />
    <span role="status" class="min-w-0 wrap-anywhere">{{ words }}</span>
    <span class="text-xs tabular-nums">{{
      formatElapsed(now - (run.startedAt ?? run.createdAt))
    }}</span>
  </p>
</template>
