<script setup lang="ts">
import type { RunFlag } from '@core/schema'
import { FLAG_MESSAGES } from '@core/runs/report'
import { CircleExclamationPoint, Info } from '@lucide/vue'

defineProps<{ flags: RunFlag[]; notes: string[] }>()
</script>

<template>
  <ul class="space-y-1 text-sm wrap-anywhere empty:hidden">
    <li v-for="flag in flags" :key="flag" class="flex gap-2 text-warning">
      <CircleExclamationPoint class="mt-0.5" />{{ FLAG_MESSAGES[flag] }}
    </li>
    <li v-for="note in notes" :key="note" class="flex gap-2 text-muted">
      <Info class="mt-0.5" />{{ note }}
    </li>
  </ul>
</template>
