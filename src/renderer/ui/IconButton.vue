<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ icon: Component; label: string }>()
</script>

<template>
  <button
    type="button"
    class="btn btn-square btn-ghost btn-sm text-muted hover:text-base-content disabled:opacity-40"
    :aria-label="label"
    :title="label"
  >
    <component :is="icon" aria-hidden="true" />
  </button>
</template>
