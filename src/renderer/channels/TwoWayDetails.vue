<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { ref, watch } from 'vue'
import { callHost } from '@core/api/client'
import type { Channel } from '@core/schema'
import type { JsonObject } from '@core/util/json'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import WarningLine from '../ui/WarningLine.vue'
import PairingCode from './PairingCode.vue'

/** `extra` is what the host said when the channel was set up. It says that only once. */
const { channel, extra } = defineProps<{ channel: Channel; extra?: JsonObject }>()
const emit = defineEmits<{ pair: [] }>()
const { hostFetch } = useServices()
const { attempt } = useToasts()
const isAsking = ref(false)
const usedCode = ref<unknown>()

watch(
  () => channel.setup,
  (setup) => setup || (usedCode.value = extra?.pairingCode),
)

// It is asked again whenever the channel changes, and after each confirmation.
const approvesCommands = computedAsync(async () => {
  const { id, kind } = channel
  return (
    !isAsking.value && callHost(hostFetch, 'POST /api/channels/approves-commands', { id, kind })
  )
}, true)

async function allowCommands(): Promise<void> {
  const { id, kind } = channel
  isAsking.value = true
  await attempt(() => callHost(hostFetch, 'POST /api/channels/allow-commands', { id, kind }))
  isAsking.value = false
}
</script>

<template>
  <div class="flex flex-col items-start gap-2 px-4 pb-3 pl-11 empty:hidden">
    <WarningLine v-if="extra?.note" class="wrap-anywhere select-text">{{ extra.note }}</WarningLine>
    <template v-if="channel.setup">
      <PairingCode
        v-if="extra?.pairingCode && extra.pairingCode !== usedCode"
        :code="String(extra.pairingCode)"
        :link="String(extra.pairingLink)"
      />
      <button v-else type="button" class="btn" @click="emit('pair')">Make a pairing code</button>
    </template>
    <p v-else-if="!approvesCommands" class="flex flex-wrap items-center gap-x-3 gap-y-1">
      <span class="text-xs text-muted">Its buttons can approve everything but commands.</span>
      <button type="button" class="btn btn-sm" :disabled="isAsking" @click="allowCommands">
        Allow commands too
      </button>
    </p>
  </div>
</template>
