<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ label: string; icon?: Component; current?: boolean }>()
</script>

<template>
  <button
    class="flex h-7.5 w-full shrink-0 items-center gap-2 rounded-field px-2 text-left hover:bg-hover touch:h-11"
    :class="{ 'bg-hover font-medium': current }"
    :aria-current="current ? 'page' : undefined"
  >
    <component :is="icon" v-if="icon" :class="current ? 'text-primary' : 'text-muted'" />
    <span class="flex-1 truncate">{{ label }}</span>
    <slot />
  </button>
</template>
