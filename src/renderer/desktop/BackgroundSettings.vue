<script setup lang="ts">
import BrowserSettings from '../background/BrowserSettings.vue'
import { useWorld } from '../state/world'
import DesktopSettings from './DesktopSettings.vue'
import RunSettings from './RunSettings.vue'

const { desktop } = useWorld()
</script>

<template>
  <DesktopSettings v-if="desktop" :desktop="desktop" />
  <BrowserSettings v-else />
  <RunSettings />
</template>
