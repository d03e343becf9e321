<script setup lang="ts">
import { computed } from 'vue'
import { useData } from '../state/data'

const data = useData()
const waiting = computed(() => data.openRuns.filter((run) => run.waiting).length)
</script>

<template>
  <span
    v-if="waiting"
    class="min-w-4.5 rounded-full bg-warning px-1 text-center text-xs/4.5 font-medium text-warning-content"
  >
    {{ waiting }}
  </span>
</template>
