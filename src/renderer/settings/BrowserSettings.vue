<script setup lang="ts">
import { updateSettings } from '@core/store/settings'
import { computed, ref } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const { store } = useServices()
const data = useData()
const toasts = useToasts()

const permission = ref(window.Notification?.permission ?? 'denied')
const isOn = computed(() => data.settings.notifications && permission.value === 'granted')

async function toggle(): Promise<void> {
  const notifications = !isOn.value
  if (notifications) permission.value = await Notification.requestPermission()
  await updateSettings(store, { notifications })
}
</script>

<template>
  <SettingGroup
    title="Browser mode"
    description="Tasks run while a Zod tab is open, and for up to four minutes after the last one closes."
  >
    <SettingRow
      v-slot="{ control }"
      label="Notifications"
      :hint="
        permission === 'denied'
          ? 'The browser blocks them. Allow them in its settings for this site, then reload.'
          : 'Hear of runs that finish, fail or wait for you.'
      "
    >
      <input
        v-bind="control"
        type="checkbox"
        class="toggle toggle-primary"
        :checked="isOn"
        :disabled="permission === 'denied'"
        @click.prevent="toasts.attempt(toggle)"
      />
    </SettingRow>
    <p class="px-4 py-3 text-muted">
      A browser has no tray and cannot start Zod at login. For tasks that run with nothing open, use
      the desktop app or <code>zod daemon --take-over</code>.
    </p>
  </SettingGroup>
</template>
