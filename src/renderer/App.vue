<script setup lang="ts">
import './styles/main.css'
import OwnerGate from './data/OwnerGate.vue'
import AppShell from './shell/AppShell.vue'
import { useTheme } from './shell/theme'
import ToastList from './ui/ToastList.vue'

useTheme()
</script>

<template>
  <AppShell />
  <OwnerGate />
  <ToastList />
</template>
