<script setup lang="ts">
import { ref, shallowReactive } from 'vue'
import { callHost } from '@core/api/client'
import { pairChannel, removeChannel, testChannel } from '@core/delivery/channels/manage'
import { describeRemoval } from '@core/delivery/channels/status'
import { channelListenerOf, type Channel } from '@core/schema'
import type { JsonObject } from '@core/util/json'
import { usePolled } from '../desktop/polled'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import ChannelDialog from './ChannelDialog.vue'
import ChannelRow from './ChannelRow.vue'
import { useChannels } from './channels'
import QuietHoursSettings from './QuietHoursSettings.vue'

const services = useServices()
const data = useData()
const channels = useChannels()
const { loading } = channels
const { attempt, show } = useToasts()
const editing = ref<Channel | 'new'>()
const removing = ref<Channel>()
/** By channel. `true` while the test is under way, and otherwise why it failed. */
const tests = ref<Record<string, true | string | undefined>>({})
/** By channel: what the host says only once, such as a pairing code. */
const extras = shallowReactive(new Map<string, JsonObject | undefined>())
const { value: listeners } = usePolled(() => callHost(services.hostFetch, 'GET /api/listeners'))

const listenerProblemOf = ({ id }: Channel): string | null | undefined =>
  listeners.value?.find((listener) => listener.id === channelListenerOf(id))?.problem

async function pair({ id }: Channel): Promise<void> {
  extras.set(id, (await attempt(() => pairChannel(services, id)))?.extra)
}

async function test({ id, name }: Channel): Promise<void> {
  tests.value[id] = true
  tests.value[id] = await attempt(async () => {
    const error = await testChannel(services, id)
    if (error === undefined) show(`Sent a test message to ${name}.`)
    return error
  })
}

function onSaved(channel: Channel, extra?: JsonObject): void {
  extras.set(channel.id, extra)
  editing.value = undefined
  if (!channel.setup) void test(channel)
}

async function remove({ id }: Channel): Promise<void> {
  removing.value = undefined
  await attempt(() => removeChannel(services, id))
  tests.value[id] = undefined
}
</script>

<template>
  <SettingGroup
    title="Channels"
    description="Results, approvals and reminders, on your phone, by mail or in a team chat."
  >
    <template #actions>
      <button type="button" class="btn" @click="editing = 'new'">Add channel</button>
    </template>
    <ChannelRow
      v-for="channel in channels"
      :key="channel.id"
      :channel="channel"
      :test="tests[channel.id]"
      :extra="extras.get(channel.id)"
      :listener-problem="listenerProblemOf(channel)"
      @pair="pair(channel)"
      @test="test(channel)"
      @replace="editing = channel"
      @remove="removing = channel"
    />
    <p v-if="channels.length === 0 && !loading" class="px-4 py-3 text-muted">
      No channels yet. Add Telegram, ntfy, mail, Slack, Discord or a JSON webhook.
    </p>
  </SettingGroup>
  <QuietHoursSettings />

  <ChannelDialog
    v-if="editing"
    :replaced="editing === 'new' ? undefined : editing"
    :is-first="channels.length === 0"
    @saved="onSaved"
    @close="editing = undefined"
  />
  <AppDialog
    v-if="removing"
    open
    :title="`Remove ${removing.name}?`"
    :description="`Its address and its waiting messages are deleted. ${describeRemoval(removing, data.tasks)}`"
    @update:open="removing = undefined"
  >
    <template #actions>
      <button type="button" class="btn" @click="removing = undefined">Cancel</button>
      <button type="button" class="btn btn-error" @click="remove(removing)">Remove</button>
    </template>
  </AppDialog>
</template>
