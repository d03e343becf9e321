<script setup lang="ts">
import { computed, ref } from 'vue'
import { setQuietHours } from '@core/delivery/channels/manage'
import { localZone } from '@core/schedule/zone'
import type { QuietHours } from '@core/schema'
import { messageOf } from '@core/util/errors'
import ToggleRow from '../desktop/ToggleRow.vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'

const services = useServices()
const data = useData()
const hours = computed(() => data.settings.quietHours)
const problem = ref('')

// A server's own zone is rarely the user's.
const NIGHT = { from: '22:00', to: '07:00', ...(services.server && { timeZone: localZone() }) }

async function save(next: QuietHours | null): Promise<void> {
  problem.value = await setQuietHours(services, next).then(() => '', messageOf)
}

function change(key: keyof QuietHours, { target }: Event): void {
  const value = (target as HTMLInputElement).value.trim()
  if (hours.value) void save({ ...hours.value, [key]: value })
}
</script>

<template>
  <SettingGroup title="Quiet hours">
    <ToggleRow
      label="Hold messages at night"
      hint="They go out in order afterwards. Approvals, reminders and urgent tasks do not wait."
      :on="hours !== null"
      :save="(on) => save(on ? NIGHT : null)"
    />
    <template v-if="hours">
      <SettingRow v-slot="{ control }" label="From">
        <input
          v-bind="control"
          type="time"
          class="input w-34"
          :value="hours.from"
          @change="change('from', $event)"
        />
        to
        <input
          aria-label="To"
          type="time"
          class="input w-34"
          :value="hours.to"
          @change="change('to', $event)"
        />
      </SettingRow>
      <SettingRow v-slot="{ control }" label="Time zone">
        <input
          v-bind="control"
          class="input w-48"
          autocapitalize="off"
          :placeholder="services.server ? 'That of the server' : 'That of this computer'"
          :value="hours.timeZone"
          @change="change('timeZone', $event)"
        />
      </SettingRow>
    </template>
    <p v-if="problem" role="alert" class="px-4 py-3 text-xs text-error">{{ problem }}</p>
  </SettingGroup>
</template>
