<script setup lang="ts">
import { updateSettings } from '@core/store/settings'
import type { Desktop } from '../../preload/api'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { usePolled } from './polled'
import ToggleRow from './ToggleRow.vue'

const { desktop } = defineProps<{ desktop: Desktop }>()

const { store } = useServices()
const data = useData()
const { value: status, refresh: refreshStatus } = usePolled(desktop.status)
const { value: atLogin, refresh: refreshAtLogin } = usePolled(desktop.launchesAtLogin)
</script>

<template>
  <SettingGroup title="With the window closed">
    <ToggleRow
      label="Always-on"
      hint="Zod stays in the tray and runs your tasks. Otherwise it quits with the window."
      :on="status?.alwaysOn"
      :save="(on) => desktop.setAlwaysOn(on).then(refreshStatus)"
    />
    <ToggleRow
      label="Launch at login"
      :hint="
        status?.loginNeedsApproval
          ? 'macOS waits for your approval, in System Settings, General, Login Items.'
          : 'Starts in the tray, with no window.'
      "
      :on="atLogin"
      :save="(on) => desktop.setLaunchAtLogin(on).then(refreshAtLogin)"
    />
    <ToggleRow
      label="Notifications"
      :hint="
        status?.notificationFailure
          ? `The system did not show the last one: ${status.notificationFailure}`
          : 'For runs that finish, fail or wait for you. Each task can ask for fewer.'
      "
      :on="data.settings.notifications"
      :save="(notifications) => updateSettings(store, { notifications })"
    />
    <SettingRow label="Quick ask" hint="Starts a chat from any program. It is in the tray too.">
      <template v-if="status?.quickAskShortcut">
        <kbd v-for="key in status.quickAskShortcut.split('+')" :key="key" class="kbd font-sans">{{
          key
        }}</kbd>
      </template>
      <span v-else-if="status" class="text-muted">The system refused the shortcut</span>
    </SettingRow>
  </SettingGroup>
</template>
