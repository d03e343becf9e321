<script setup lang="ts">
import { computed, ref } from 'vue'
import { setBackupFolder } from '@core/api/calls'
import { callHost } from '@core/api/client'
import type { BackupFolder } from '@core/api/types'
import { messageOf } from '@core/util/errors'
import { isDesktop } from '../background/services'
import { WHERE_TO_CONFIRM } from '../state/mode'
import { useServices } from '../state/services'
import SettingRow from '../ui/SettingRow.vue'

const { folder } = defineProps<{ folder: BackupFolder }>()
const emit = defineEmits<{ changed: [] }>()

const { hostFetch } = useServices()
const typed = ref('')
const failure = ref<string | null>(null)
const busy = ref(false)

const hint = computed(() => {
  if (busy.value && !folder.path && !isDesktop) return `Confirm it ${WHERE_TO_CONFIRM}.`
  if (!folder.path) return 'Each backup is copied there. Choose one on another disk.'
  return folder.sameDisk
    ? `${folder.path} is on the profile's disk, so both would be lost with that disk.`
    : `Each backup is copied to ${folder.path}.`
})

async function change(changing: Promise<BackupFolder>): Promise<void> {
  busy.value = true
  failure.value = null
  try {
    failure.value = (await changing).problem
    typed.value = ''
    emit('changed')
  } catch (error) {
    failure.value = messageOf(error)
  }
  busy.value = false
}

const set = (path: string | null): Promise<void> => change(setBackupFolder(hostFetch, path))
const pick = (): Promise<void> => change(callHost(hostFetch, 'POST /api/backups/folder/pick'))
</script>

<template>
  <SettingRow
    v-slot="{ control }"
    label="Second folder"
    :hint
    :error="failure ?? folder.problem ?? undefined"
    class="wrap-anywhere"
  >
    <button v-if="folder.path" class="btn btn-sm" :disabled="busy" @click="set(null)">
      Stop copying
    </button>
    <template v-else>
      <input
        v-bind="control"
        v-model="typed"
        class="input input-sm w-48 min-w-0"
        placeholder="Its full path"
        spellcheck="false"
        autocapitalize="off"
        autocorrect="off"
        :readonly="busy"
        @keydown.enter.prevent="busy || set(typed)"
      />
      <button v-if="folder.canPick && !typed" class="btn btn-sm" :disabled="busy" @click="pick">
        Choose folder…
      </button>
      <button v-else class="btn btn-sm" :disabled="busy" @click="set(typed)">Use folder</button>
    </template>
  </SettingRow>
</template>
