<script setup lang="ts">
import { shallowRef, watch } from 'vue'
import type { Device, Invitation } from '@core/runner/thin-client'
import { formatDate } from '@core/util/format'
import { usePolled } from '../desktop/polled'
import { useNow } from '../state/now'
import { useServer } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import InvitationDialog from './InvitationDialog.vue'

const { call, state, status } = useServer()
const { attempt, show } = useToasts()
const now = useNow()
const { value: devices, refresh } = usePolled(() =>
  state.value === 'open' ? call('devices') : undefined,
)
const invitation = shallowRef<Invitation>()
const revoking = shallowRef<Device>()

const isThis = ({ id }: Device): boolean => id === status.value?.deviceId
const when = (at: number): string => formatDate(at, now.value)
const hintOf = (device: Device): string =>
  `${isThis(device) ? 'This device' : `Last seen: ${when(device.lastSeenAt)}`} · Paired: ${when(device.pairedAt)}`

watch(devices, (current, before) => {
  const added = before && current?.find(({ id }) => !before.some((old) => old.id === id))
  if (!added || !invitation.value) return
  invitation.value = undefined
  show(`${added.name} is paired.`)
})

async function invite(): Promise<void> {
  invitation.value = await attempt(() => call('invite'))
}

async function revoke({ id }: Device): Promise<void> {
  revoking.value = undefined
  await attempt(() => call('revoke', id))
  await refresh()
}
</script>

<template>
  <SettingGroup
    title="Paired devices"
    description="Each can read everything, change tasks and approve what they ask."
  >
    <template #actions>
      <button class="btn btn-sm" @click="invite">Pair a device</button>
    </template>
    <SettingRow
      v-for="device in devices"
      :key="device.id"
      :label="device.name"
      :hint="hintOf(device)"
    >
      <button class="btn" :aria-label="`Revoke ${device.name}`" @click="revoking = device">
        Revoke
      </button>
    </SettingRow>
    <p v-if="!devices" class="px-4 py-3 text-muted">Waiting for the server…</p>
  </SettingGroup>
  <InvitationDialog v-if="invitation" :invitation @renew="invite" @close="invitation = undefined" />
  <AppDialog
    v-if="revoking"
    open
    :title="`Revoke ${revoking.name}?`"
    :description="`${isThis(revoking) ? 'This device' : 'It'} is shut out at once, until it is paired again.`"
    @update:open="revoking = undefined"
  >
    <template #actions>
      <button class="btn" @click="revoking = undefined">Cancel</button>
      <button class="btn btn-error" @click="revoke(revoking)">Revoke</button>
    </template>
  </AppDialog>
</template>
