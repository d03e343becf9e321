<script setup lang="ts">
import { updateSettings } from '@core/store/settings'
import { computed, ref } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'

const { store, server } = useServices()
const data = useData()
const toasts = useToasts()

const permission = ref(window.Notification?.permission ?? 'denied')
const isOn = computed(() => data.settings.notifications && permission.value === 'granted')

const MODE = server
  ? {
      title: 'Server',
      description: 'zod daemon runs your tasks and chats. Closing every browser changes nothing.',
    }
  : {
      title: 'Browser mode',
      description:
        'Tasks run while a Zod tab is open, and for up to four minutes after the last one closes.',
    }

const hint = computed(() => {
  if (!window.isSecureContext) return 'A browser shows them only for an https address.'
  if (!window.Notification)
    return 'This browser has none. On an iPhone, add Zod to the Home Screen.'
  if (permission.value === 'denied')
    return 'The browser blocks them. Allow them in its settings for this site, then reload.'
  return 'Hear of runs that finish, fail or wait for you.'
})

async function toggle(): Promise<void> {
  const notifications = !isOn.value
  if (notifications) permission.value = await Notification.requestPermission()
  await updateSettings(store, { notifications })
}
</script>

<template>
  <SettingGroup v-bind="MODE">
    <SettingRow v-slot="{ control }" label="Notifications" :hint>
      <input
        v-bind="control"
        type="checkbox"
        class="toggle toggle-primary"
        :checked="isOn"
        :disabled="permission === 'denied'"
        @click.prevent="toasts.attempt(toggle)"
      />
    </SettingRow>
    <p v-if="server" class="px-4 py-3 text-muted">
      These come only while Zod is open in this browser. To hear of a run at any time, set up a
      channel.
    </p>
    <p v-else class="px-4 py-3 text-muted">
      A browser has no tray and cannot start Zod at login. For tasks that run with nothing open, use
      the desktop app or <code>zod daemon --web --take-over</code>.
    </p>
  </SettingGroup>
</template>
