<script setup lang="ts">
import { computed } from 'vue'
import { KIND_INFO } from '@core/delivery/channels/kinds'
import { DEFAULT_CHANNELS } from '@core/schema'
import { useChannels } from './channels'

defineProps<{ error?: string }>()
const model = defineModel<string[] | undefined>({ required: true })
const channels = useChannels()
const { loading } = channels

const chosen = computed({
  get: () => model.value ?? [DEFAULT_CHANNELS],
  set: (ids) => (model.value = ids.join() === DEFAULT_CHANNELS ? undefined : [...ids]),
})
// One that has gone stays listed, so that it can be unticked.
const kept = chosen.value.filter((id) => id !== DEFAULT_CHANNELS)

const choices = computed(() => {
  const defaults = channels.value.filter(({ isDefault }) => isDefault).map(({ name }) => name)
  const missing = kept.filter((id) => !channels.value.some((channel) => channel.id === id))
  return [
    { id: DEFAULT_CHANNELS, name: 'The default channels', note: defaults.join(', ') || 'none yet' },
    ...channels.value.map(({ id, name, kind }) => ({ id, name, note: KIND_INFO[kind].label })),
    ...missing.map((id) => ({ id, name: id, note: 'missing' })),
  ]
})
</script>

<template>
  <fieldset v-if="!loading" class="min-w-0">
    <legend class="mb-1.5 font-medium">Send to</legend>
    <p v-if="choices.length === 1 && !model" class="text-xs text-muted">
      To get results and approvals on your phone, add a channel under Settings → Channels.
    </p>
    <template v-else>
      <label
        v-for="{ id, name, note } in choices"
        :key="id"
        class="flex min-h-7 items-center gap-2.5"
      >
        <input
          v-model="chosen"
          type="checkbox"
          class="checkbox checkbox-sm checked:checkbox-primary"
          :value="id"
        />
        <span class="min-w-0 break-words">{{ name }}</span>
        <span class="text-xs" :class="note === 'missing' ? 'text-warning' : 'text-muted'">
          {{ note }}
        </span>
      </label>
    </template>
    <p v-if="error" role="alert" class="mt-1 text-xs text-error">{{ error }}</p>
  </fieldset>
</template>
