<script setup lang="ts">
import { defineAsyncComponent, ref } from 'vue'
import { useCatalog } from './catalog'
import LocalModels from './LocalModels.vue'

const ProviderDialog = defineAsyncComponent(() => import('./ProviderDialog.vue'))
const catalog = useCatalog()
const adding = ref(false)
</script>

<template>
  <LocalModels v-if="catalog.onDemo" class="frame px-4 py-3 text-left text-sm">
    <div class="min-w-48 flex-1">
      <p class="font-medium">A scripted demo is answering</p>
      <p class="text-xs text-muted">Connect a provider, or a local Ollama or LM Studio.</p>
    </div>
    <template #actions>
      <button class="btn btn-sm" @click="adding = true">Add provider</button>
      <ProviderDialog v-if="adding" @close="adding = false" />
    </template>
  </LocalModels>
</template>
