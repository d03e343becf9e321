<script setup lang="ts">
import { plural } from '@core/util/format'
import { ON_DEVICE_ID } from '@core/llm/on-device'
import { ENVIRONMENT_ID } from '@core/llm/presets'
import type { Provider, Settings } from '@core/schema'
import { updateSettings } from '@core/store/settings'
import { Plug, Plus, Trash } from '@lucide/vue'
import { computed, shallowRef } from 'vue'
import { useData } from '../state/data'
import { useServices } from '../state/services'
import EmptyState from '../ui/EmptyState.vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import { useCatalog } from './catalog'
import LocalModels from './LocalModels.vue'
import ModelPicker from './ModelPicker.vue'
import OnDeviceSettings from './OnDeviceSettings.vue'
import ProviderDialog from './ProviderDialog.vue'
import RemoveProvider from './RemoveProvider.vue'

const { store } = useServices()
const data = useData()
const catalog = useCatalog()
const { attempt } = useToasts()
const editing = shallowRef<{ provider?: Provider }>()
const removing = shallowRef<Provider>()
const servers = computed(() => catalog.connected.filter(({ id }) => id !== ON_DEVICE_ID))

const set = (change: Partial<Settings>): unknown => attempt(() => updateSettings(store, change))
</script>

<template>
  <SettingGroup title="Providers" description="A model service, or a server of your own.">
    <template #actions>
      <button class="btn btn-primary" @click="editing = {}"><Plus />Add provider</button>
    </template>
    <p v-if="catalog.environmentProblem" role="alert" class="px-4 py-3 text-error">
      {{ catalog.environmentProblem }}
    </p>
    <EmptyState
      v-if="catalog.connected.length === 0"
      :icon="Plug"
      title="No model is connected"
      description="Until you add one, a scripted demo answers."
    />
    <div v-for="provider in servers" :key="provider.id" class="flex items-center gap-2 px-4 py-3">
      <div class="min-w-0 flex-1">
        <p class="truncate font-medium">{{ provider.name }}</p>
        <p class="truncate text-xs text-muted">
          {{ plural(provider.models.length, 'model') }} · {{ provider.baseUrl }}
        </p>
      </div>
      <span v-if="provider.id === ENVIRONMENT_ID" class="text-xs text-muted phone:w-20"
        >From the environment</span
      >
      <button
        class="btn btn-sm"
        :aria-label="`Edit ${provider.name}`"
        @click="editing = { provider }"
      >
        Edit
      </button>
      <IconButton
        v-if="provider.id !== ENVIRONMENT_ID"
        :icon="Trash"
        :label="`Remove ${provider.name}`"
        @click="removing = provider"
      />
    </div>
    <LocalModels class="px-4 py-3" />
  </SettingGroup>

  <OnDeviceSettings />

  <SettingGroup title="Which model answers">
    <SettingRow
      v-slot="{ control }"
      label="Default model"
      hint="For every session and task that has none of its own."
    >
      <ModelPicker
        v-bind="control"
        class="w-60"
        :none="`Automatic (${catalog.nameOf(catalog.automatic)})`"
        :model-value="data.settings.defaultModel"
        @update:model-value="set({ defaultModel: $event })"
      />
    </SettingRow>
    <SettingRow
      v-slot="{ control }"
      label="Fallback model"
      hint="Gets the conversation whenever another model fails."
    >
      <ModelPicker
        v-bind="control"
        class="w-60"
        none="None"
        no-demo
        :model-value="data.settings.fallbackModel"
        @update:model-value="set({ fallbackModel: $event })"
      />
    </SettingRow>
  </SettingGroup>

  <ProviderDialog v-if="editing" :provider="editing.provider" @close="editing = undefined" />
  <RemoveProvider v-if="removing" :provider="removing" @close="removing = undefined" />
</template>
