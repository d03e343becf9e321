<script setup lang="ts">
import { SquareTerminal, X } from '@lucide/vue'
import { computed, shallowRef } from 'vue'
import { callHost } from '@core/api/client'
import type { CommandStatus } from '@core/api/types'
import { describePermission } from '@core/policy/access'
import { isCommandPermission } from '@core/policy/commands'
import { HOST_MACHINE } from '../state/mode'
import { useServices } from '../state/services'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import StatusMark from '../ui/StatusMark.vue'
import { useToasts } from '../ui/toasts'

const { hostFetch } = useServices()
const { attempt } = useToasts()
const status = shallowRef<CommandStatus>()
const allowed = shallowRef<string[]>([])

async function refresh(): Promise<void> {
  allowed.value = await callHost(hostFetch, 'GET /api/commands')
  status.value = await callHost(hostFetch, 'GET /api/commands/status')
}
void attempt(refresh)

const remove = (entry: string): Promise<void> =>
  callHost(hostFetch, 'POST /api/commands/remove', { entry }).finally(refresh)

const problem = computed(() => status.value?.noSandbox ?? status.value?.noNetwork)
const heading = computed(() => {
  if (status.value?.noSandbox) return 'There is no sandbox'
  return problem.value ? 'The sandbox has no network' : 'The sandbox works'
})

const labelOf = (entry: string): string =>
  isCommandPermission(entry)
    ? describePermission(entry).replace(/^r/, 'R')
    : 'Run the commands that you approve, in the sandbox'
</script>

<template>
  <SettingGroup
    title="Commands"
    :description="`What you have allowed on ${HOST_MACHINE}. Remove one, and whatever uses it asks again.`"
  >
    <div v-if="status" class="px-4 py-3">
      <StatusMark :status="problem ? 'flagged' : 'done'" :label="heading" />
      <p v-if="problem" class="mt-1 text-xs text-muted">{{ problem }}</p>
    </div>
    <div v-for="entry in allowed" :key="entry" class="flex items-center gap-2 px-4 py-2">
      <SquareTerminal aria-hidden="true" class="shrink-0 text-muted" />
      <span class="min-w-0 flex-1 wrap-anywhere whitespace-pre-wrap">{{ labelOf(entry) }}</span>
      <IconButton :icon="X" :label="`Remove ${entry}`" @click="attempt(() => remove(entry))" />
    </div>
  </SettingGroup>
</template>
