<script setup lang="ts">
import { useIntervalFn } from '@vueuse/core'
import { ref } from 'vue'
import { callHost } from '@core/api/client'
import { useServices } from '../state/services'
import CommandOutput from '../ui/CommandOutput.vue'

const POLL_MS = 400

const { runId, stepKey } = defineProps<{ runId: string; stepKey: string }>()
const { hostFetch } = useServices()
const text = ref('')

// The host has the output, whichever runner has the run. If it cannot be reached, the run says so.
async function refresh(): Promise<void> {
  const step = { runId, key: stepKey }
  const output = await callHost(hostFetch, 'POST /api/commands/output', step).catch(() => null)
  text.value = output ?? text.value
}
useIntervalFn(refresh, POLL_MS, { immediateCallback: true })
</script>

<template>
  <CommandOutput :text="text" follow />
</template>
