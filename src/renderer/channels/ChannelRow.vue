<script setup lang="ts">
import { Pencil, Star, StarOff, Trash2 } from '@lucide/vue'
import { computed } from 'vue'
import { KIND_INFO } from '@core/delivery/channels/kinds'
import { setDefaultChannel } from '@core/delivery/channels/manage'
import { channelStatus, type ChannelStatus } from '@core/delivery/channels/status'
import type { Channel } from '@core/schema'
import { useLiveRow } from '../state/live-query'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import AppMenu from '../ui/AppMenu.vue'
import type { MenuItem } from '../ui/menu'
import type { Status } from '../ui/status'
import StatusMark from '../ui/StatusMark.vue'

/** `test` is `true` while a test is under way, and otherwise why the last one failed. */
const props = defineProps<{ channel: Channel; test?: true | string }>()
const emit = defineEmits<{ test: []; replace: []; remove: [] }>()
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
  if (typeof props.test !== 'string') return channelStatus(props.channel, queue.value, now.value)
  return { state: 'failing', text: `The test was not sent. ${props.test}` }
})

const menu = computed((): MenuItem[] => {
  const { id, isDefault } = props.channel
  return [
    {
      label: isDefault ? 'Stop using by default' : 'Use by default',
      icon: isDefault ? StarOff : Star,
      run: () => setDefaultChannel(services, id, !isDefault),
    },
    { label: 'Change address', icon: Pencil, run: () => emit('replace') },
    { label: 'Remove', icon: Trash2, danger: true, run: () => emit('remove') },
  ]
})
</script>

<template>
  <div role="group" :aria-label="channel.name" class="flex items-start gap-3 px-4 py-3">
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
</template>
