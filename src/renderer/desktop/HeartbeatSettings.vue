<script setup lang="ts">
import { computed, ref } from 'vue'
import { callHost } from '@core/api/client'
import { describeLastPing } from '@core/api/heartbeat'
import { describeDuration } from '@core/schedule/describe'
import { parseDuration } from '@core/schedule/words'
import { messageOf } from '@core/util/errors'
import { HOST_MACHINE } from '../state/mode'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import FormField from '../ui/FormField.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import StatusMark from '../ui/StatusMark.vue'
import { useToasts } from '../ui/toasts'
import { usePolled } from './polled'

const { hostFetch } = useServices()
const { attempt } = useToasts()
const now = useNow()
const { value: heartbeat, refresh } = usePolled(() => callHost(hostFetch, 'GET /api/heartbeat'))

const url = ref('')
const every = ref('')
const problem = ref('')
const savedEvery = computed(() => heartbeat.value && describeDuration(heartbeat.value.everyMs))

async function save(): Promise<void> {
  try {
    const everyMs = every.value.trim() ? parseDuration(every.value) : undefined
    await callHost(hostFetch, 'POST /api/heartbeat', { url: url.value, everyMs })
    url.value = every.value = problem.value = ''
    await refresh()
  } catch (error) {
    problem.value = messageOf(error)
  }
}

const turnOff = (): Promise<void> =>
  callHost(hostFetch, 'POST /api/heartbeat', { url: null }).then(refresh)
</script>

<template>
  <SettingGroup
    title="Heartbeat"
    :description="`Zod pings a monitor of yours while it is healthy, so that you hear when ${HOST_MACHINE} is off.`"
  >
    <SettingRow
      v-if="heartbeat"
      :label="`Pings ${heartbeat.host}`"
      :hint="`Every ${savedEvery?.replace(/^1 /, '')}`"
    >
      <button class="btn" @click="attempt(turnOff)">Turn off</button>
    </SettingRow>
    <p v-if="heartbeat?.last" class="px-4 py-3">
      <StatusMark
        :status="heartbeat.last.error ? 'failed' : 'done'"
        :label="describeLastPing(heartbeat, now)"
      />
    </p>
    <form class="px-4 py-3" @submit.prevent="save">
      <div class="flex flex-wrap items-end gap-2">
        <div class="min-w-48 flex-1">
          <FormField v-slot="{ control }" label="Address to ping">
            <input
              v-bind="control"
              v-model="url"
              autocomplete="off"
              class="input w-full"
              :placeholder="
                heartbeat ? 'Saved as a secret. Enter another to replace it.' : 'https://'
              "
            />
          </FormField>
        </div>
        <FormField v-slot="{ control }" label="Interval">
          <input
            v-bind="control"
            v-model="every"
            class="input w-28"
            :placeholder="savedEvery ?? '5 minutes'"
          />
        </FormField>
        <button class="btn" :disabled="!url && !every">Save</button>
      </div>
      <p v-if="problem" role="alert" class="mt-1.5 text-xs text-error">{{ problem }}</p>
    </form>
  </SettingGroup>
</template>
