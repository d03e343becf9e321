<script setup lang="ts">
import { updateSettings } from '@core/store/settings'
import { computed, ref } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import CheckField from './form/CheckField.vue'

const { store, desktop } = useServices()
const data = useData()
const { attempt } = useToasts()

const isOpen = computed(
  () => !!desktop && !data.settings.alwaysOn && !data.settings.alwaysOnOffered,
)
const alwaysOn = ref(true)
const launchAtLogin = ref(false)

/** Acts on what is ticked. Either way, the offer is not made again. */
const settle = (): Promise<void> =>
  attempt(async () => {
    if (!isOpen.value) return
    await updateSettings(store, { alwaysOnOffered: true })
    if (!alwaysOn.value) return
    await desktop?.setAlwaysOn(true)
    if (launchAtLogin.value) await desktop?.setLaunchAtLogin(true)
  })

defineExpose({ settle })
</script>

<template>
  <div v-if="isOpen" class="mt-auto flex shrink-0 items-center gap-4 border-t bg-canvas px-4 py-3">
    <CheckField v-model="alwaysOn" label="Always-on" hint="With the window closed" />
    <CheckField
      v-if="alwaysOn"
      v-model="launchAtLogin"
      label="Launch at login"
      hint="In the tray"
    />
    <slot :settle="settle" />
  </div>
</template>
