<script setup lang="ts">
import type { Grant } from '@core/schema'
import { KeyRound } from '@lucide/vue'
import { grantLabel } from './grant-words'

defineProps<{ grants: Grant[] }>()
</script>

<template>
  <ul>
    <li v-for="grant in grants" :key="grant" class="flex min-h-7 items-center gap-2">
      <KeyRound class="size-3.5 text-muted" />
      <span class="min-w-0 flex-1 break-words" :title="grant">{{ grantLabel(grant) }}</span>
      <slot :grant="grant" />
    </li>
  </ul>
</template>
