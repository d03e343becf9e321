<script setup lang="ts">
import { useAsyncState } from '@vueuse/core'
import { computed } from 'vue'
import { messageOf } from '@core/util/errors'
import type { Desktop } from '../../preload/api'
import CopyButton from '../ui/CopyButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'

const { desktop } = defineProps<{ desktop: Desktop }>()

const { state: status } = useAsyncState(desktop.status, undefined)
const {
  state: release,
  error,
  isLoading,
  execute: check,
} = useAsyncState(() => desktop.checkForUpdate(), undefined, {
  immediate: false,
  onError: () => undefined,
})

const outcome = computed(() => {
  if (release.value) return `Version ${release.value.version} is available.`
  if (release.value === null) return 'This is the latest release.'
  return status.value?.canCheckForUpdate
    ? 'Zod looks only when you ask, and installs nothing.'
    : 'This build names no place to look for a newer release.'
})
</script>

<template>
  <SettingGroup v-if="status" title="About">
    <SettingRow
      :label="status.version"
      :hint="outcome"
      :error="error ? messageOf(error) : undefined"
    >
      <a v-if="release" :href="release.url" target="_blank" rel="noreferrer" class="btn btn-sm">
        Open its page
      </a>
      <button
        v-else-if="status.canCheckForUpdate"
        class="btn btn-sm"
        :disabled="isLoading"
        @click="check()"
      >
        Check for updates
      </button>
    </SettingRow>
    <SettingRow v-if="status.command" label="The zod command" :hint="status.command">
      <CopyButton :text="status.command" />
    </SettingRow>
  </SettingGroup>
</template>
