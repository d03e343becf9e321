<script setup lang="ts">
import './styles/main.css'
import OwnerGate from './data/OwnerGate.vue'
import AppShell from './shell/AppShell.vue'
import ToastList from './ui/ToastList.vue'
</script>

<template>
  <AppShell />
  <OwnerGate />
  <ToastList />
</template>
