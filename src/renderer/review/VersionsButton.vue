<script setup lang="ts">
import { GitCommitVertical } from '@lucide/vue'
import { defineAsyncComponent, ref } from 'vue'
import type { Version } from '@core/schema'
import type { VersionedTable } from '@core/store/versions'

const VersionsDialog = defineAsyncComponent(() => import('./VersionsDialog.vue'))

defineOptions({ inheritAttrs: false })
defineProps<{ table: VersionedTable; row: Version['content'] }>()
const isOpen = ref(false)
</script>

<template>
  <button v-bind="$attrs" class="btn" @click="isOpen = true">
    <GitCommitVertical />Versions
    <span class="text-muted tabular-nums">{{ row.version ?? 1 }}</span>
  </button>
  <VersionsDialog v-if="isOpen" :table :row @close="isOpen = false" />
</template>
