<script setup lang="ts">
import { renderInline } from './markdown'
import './maths-element'

defineProps<{ text: string }>()
</script>

<template>
  <span class="markdown min-w-0" v-html="renderInline(text)" />
</template>
