<script setup lang="ts">
import { computedAsync } from '@vueuse/core'
import { ref } from 'vue'
import { callHost } from '@core/api/client'
import { messageOf } from '@core/util/errors'
import { useServices } from '../state/services'
import FormField from '../ui/FormField.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import StatusMark from '../ui/StatusMark.vue'
import { usePolled } from './polled'

const { hostFetch } = useServices()
const { value: listener } = usePolled(async () =>
  (await callHost(hostFetch, 'GET /api/listeners')).find(({ id }) => id === 'webhooks'),
)
const at = computedAsync(() => callHost(hostFetch, 'GET /api/hooks/address'), undefined, {
  shallow: false,
})
const problem = ref('')

async function save(): Promise<void> {
  if (!at.value) return
  problem.value = await callHost(hostFetch, 'POST /api/hooks/address', at.value).then(
    () => '',
    messageOf,
  )
}
</script>

<template>
  <SettingGroup
    v-if="at"
    title="Incoming webhooks"
    description="Zod listens only while a task starts on a webhook. 127.0.0.1 is for this computer, and for a tunnel or a proxy on it."
  >
    <p v-if="listener?.problem ?? listener?.address" class="px-4 py-3">
      <StatusMark
        :status="listener?.problem ? 'failed' : 'done'"
        :label="listener?.problem ?? `Listening at ${listener?.address}`"
      />
    </p>
    <form class="px-4 py-3" aria-label="Incoming webhooks" @submit.prevent="save">
      <div class="flex flex-wrap items-end gap-2">
        <div class="min-w-32 flex-1">
          <FormField v-slot="{ control }" label="Listen on">
            <input v-bind="control" v-model="at.address" required class="input w-full" />
          </FormField>
        </div>
        <FormField v-slot="{ control }" label="Port">
          <input
            v-bind="control"
            v-model="at.port"
            type="number"
            required
            min="1"
            max="65535"
            class="input w-28"
          />
        </FormField>
        <button class="btn">Apply</button>
      </div>
      <p v-if="problem" role="alert" class="mt-1.5 text-xs text-error">{{ problem }}</p>
    </form>
  </SettingGroup>
</template>
