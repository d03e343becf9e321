<script setup lang="ts">
import { KeyRound, Pencil, Star, StarOff, Trash2 } from '@lucide/vue'
import { computed } from 'vue'
import { KIND_INFO } from '@core/delivery/channels/kinds'
import { setDefaultChannel } from '@core/delivery/channels/manage'
import { channelStatus, type ChannelStatus } from '@core/delivery/channels/status'
import { isTwoWay, type Channel } from '@core/schema'
import type { JsonObject } from '@core/util/json'
import { useLiveRow } from '../state/live-query'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import AppMenu from '../ui/AppMenu.vue'
import type { MenuItem } from '../ui/menu'
import type { Status } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'
import TwoWayDetails from './TwoWayDetails.vue'

/** `test` is `true` while a test is under way, and otherwise why the last one failed. */
const props = defineProps<{
  channel: Channel
  test?: true | string
  extra?: JsonObject
  listenerProblem?: string | null
}>()
const emit = defineEmits<{ test: []; pair: []; replace: []; remove: [] }>()
const services = useServices()
const now = useNow()
const queue = useLiveRow('queues', () => props.channel.id)

const MARKS: Record<ChannelStatus['state'], Status> = {
  ok: 'ok',
  setup: 'waiting',
  held: 'paused',
  failing: 'failed',
}

const status = computed((): ChannelStatus => {
  const { channel, test, listenerProblem } = props
  if (test === true) return { state: 'held', text: 'Sending a test…' }
  if (typeof test === 'string') return { state: 'failing', text: `The test was not sent. ${test}` }
  if (listenerProblem) return { state: 'failing', text: `Not listening. ${listenerProblem}` }
  return channelStatus(channel, queue.value, now.value)
})

const menu = computed((): MenuItem[] => {
  const { id, kind, isDefault } = props.channel
  const pairAgain = {
    label: 'Unpair, and make a new code',
    icon: KeyRound,
    run: () => emit('pair'),
  }
  return [
    {
      label: isDefault ? 'Stop using by default' : 'Use by default',
      icon: isDefault ? StarOff : Star,
      run: () => setDefaultChannel(services, id, !isDefault),
    },
    ...(kind === 'telegram' ? [pairAgain] : []),
    { label: 'Change address', icon: Pencil, run: () => emit('replace') },
    { label: 'Remove', icon: Trash2, danger: true, run: () => emit('remove') },
  ]
})
</script>

<template>
  <div role="group" :aria-label="channel.name">
    <div class="flex items-start gap-3 px-4 py-3">
      <StatusMark
        :status="test === true ? 'running' : MARKS[status.state]"
        icon-only
        class="mt-0.5"
      />
      <div class="min-w-0 flex-1 wrap-anywhere">
        <p>
          <span class="font-medium">{{ channel.name }}</span>
          <span class="text-muted">
            · {{ KIND_INFO[channel.kind].label }} · {{ channel.address }}
            {{ channel.isDefault ? '· Default' : '' }}
          </span>
        </p>
        <p
          :class="{
            'text-xs text-error': status.state === 'failing',
            'text-xs text-muted': status.state === 'ok' || status.state === 'held',
            'select-text': status.state === 'setup',
          }"
        >
          {{ status.text }}
        </p>
      </div>
      <button
        type="button"
        class="btn"
        :disabled="test === true || !!channel.setup"
        @click="emit('test')"
      >
        Test
      </button>
      <AppMenu :label="`More for ${channel.name}`" :items="menu" />
    </div>
    <TwoWayDetails v-if="isTwoWay(channel.kind)" :channel :extra @pair="emit('pair')" />
  </div>
</template>
