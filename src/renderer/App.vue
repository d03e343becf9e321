<script setup lang="ts">
import './styles/main.css'
import OwnerGate from './data/OwnerGate.vue'
import AppShell from './shell/AppShell.vue'
import { useTheme } from './shell/theme'
import { useServices } from './state/services'
import ToastList from './ui/ToastList.vue'

const { archive } = useServices()
useTheme()
</script>

<template>
  <AppShell />
  <OwnerGate v-if="archive" :archive />
  <ToastList />
</template>
