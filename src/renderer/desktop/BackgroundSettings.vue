<script setup lang="ts">
import BrowserSettings from '../settings/BrowserSettings.vue'
import { useServices } from '../state/services'
import DesktopSettings from './DesktopSettings.vue'
import HeartbeatSettings from './HeartbeatSettings.vue'
import RunSettings from './RunSettings.vue'
import WebhookSettings from './WebhookSettings.vue'

const { desktop, server } = useServices()
</script>

<template>
  <DesktopSettings v-if="desktop" :desktop="desktop" />
  <BrowserSettings v-else />
  <RunSettings />
  <WebhookSettings v-if="!server" />
  <HeartbeatSettings />
</template>
