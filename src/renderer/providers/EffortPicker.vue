<script setup lang="ts">
import type { Effort } from '@core/schema'

const LABELS: Record<Effort, string> = { none: 'None', low: 'Low', medium: 'Medium', high: 'High' }

const effort = defineModel<Effort | undefined>({ required: true })
</script>

<template>
  <select v-model="effort" class="select">
    <option :value="undefined">Default</option>
    <option v-for="(label, value) in LABELS" :key="value" :value="value">{{ label }}</option>
  </select>
</template>
