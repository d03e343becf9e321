<script setup lang="ts">
import { isInProgress } from '@core/llm/on-device'
import { computed, defineAsyncComponent, ref } from 'vue'
import { HOST_MACHINE } from '../state/mode'
import { useNavigation } from '../state/navigation'
import { useCatalog } from './catalog'
import LocalModels from './LocalModels.vue'
import { useOnDevice } from './on-device'
import OnDeviceRow from './OnDeviceRow.vue'

const ProviderDialog = defineAsyncComponent(() => import('./ProviderDialog.vue'))
const catalog = useCatalog()
const onDevice = useOnDevice()
const navigation = useNavigation()
const adding = ref(false)
void onDevice.refresh()

/** A download that the user has begun comes before the recommendation. */
const offered = computed(
  () =>
    onDevice.models.find(isInProgress) ??
    onDevice.models.find(({ state, error }) => error || state === 'partial') ??
    onDevice.models.find(({ listed }) => listed?.recommended),
)
</script>

<template>
  <div v-if="catalog.onDemo" class="frame divide-y text-left text-sm">
    <LocalModels class="px-4 py-3">
      <div class="min-w-48 flex-1">
        <p class="font-medium">A scripted demo is answering</p>
        <p class="text-xs text-muted">Connect a provider, or a local Ollama or LM Studio.</p>
      </div>
      <template #actions>
        <button class="btn btn-sm" @click="adding = true">Add provider</button>
        <ProviderDialog v-if="adding" @close="adding = false" />
      </template>
    </LocalModels>
    <OnDeviceRow v-if="offered" :model="offered" primary class="px-4 py-3">
      <p class="font-medium">Or run a model on {{ HOST_MACHINE }}</p>
      <p class="text-xs text-muted">
        {{ offered.title }}: free and private, with no key.
        <button class="link" @click="navigation.go({ page: 'settings', section: 'providers' })">
          Other sizes
        </button>
      </p>
    </OnDeviceRow>
    <p v-if="onDevice.problem" role="alert" class="px-4 py-3 text-error">{{ onDevice.problem }}</p>
  </div>
</template>
