<script setup lang="ts">
import { CloudOff, RefreshCw } from '@lucide/vue'
import { refDebounced } from '@vueuse/core'
import { computed } from 'vue'
import { serverBuild } from '../state/mode'
import type { Server } from '../state/server'

const { server } = defineProps<{ server: Server }>()
// A connection that mends at once is not worth a word.
const settled = refDebounced(server.state, 600)
const isLost = computed(() => server.state.value !== 'open' && settled.value !== 'open')
const isOutdated = computed(() => (server.status.value?.build ?? serverBuild) !== serverBuild)
const reload = (): void => location.reload()
</script>

<template>
  <div
    role="status"
    class="pointer-events-none fixed inset-x-0 top-[calc(env(safe-area-inset-top)+0.375rem)] z-60 flex justify-center text-xs whitespace-nowrap"
  >
    <p v-if="isLost" class="floating flex items-center gap-2 px-3 py-1.5 text-warning">
      <CloudOff />Connection lost. Reconnecting…
    </p>
    <p
      v-else-if="isOutdated"
      class="floating pointer-events-auto flex items-center gap-2 py-0.5 pr-1 pl-3"
    >
      <RefreshCw />Zod was updated.
      <button class="btn btn-ghost text-primary btn-sm" @click="reload">Reload</button>
    </p>
  </div>
</template>
