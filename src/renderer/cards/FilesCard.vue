<script setup lang="ts">
import { FileText } from '@lucide/vue'

defineProps<{ items: string[] }>()
</script>

<template>
  <ul class="flex flex-wrap gap-1.5">
    <li v-for="(name, index) in items" :key="index" class="chip">
      <FileText class="size-3.5 text-muted" />
      {{ name }}
    </li>
  </ul>
</template>
