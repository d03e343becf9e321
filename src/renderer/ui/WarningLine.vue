<script setup lang="ts">
import { TriangleAlert } from '@lucide/vue'
</script>

<template>
  <p role="status" class="flex gap-2.5 text-xs text-warning">
    <TriangleAlert /><span class="min-w-0 break-words"><slot /></span>
  </p>
</template>
