<script setup lang="ts">
import { Download, KeyRound } from '@lucide/vue'
import { ref } from 'vue'
import { formatBytes } from '@core/util/format'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import ImportButton from './ImportButton.vue'
import MoveDialog from './MoveDialog.vue'
import { downloadExport } from './files'

const exporting = ref(false)
const isMoving = ref(false)
const bytes = ref(0)

async function save(): Promise<void> {
  exporting.value = true
  bytes.value = 0
  await useToasts().attempt(() => downloadExport((written) => (bytes.value = written)))
  exporting.value = false
}
</script>

<template>
  <SettingGroup title="Export and import">
    <SettingRow
      label="Export everything"
      hint="Tasks, harnesses, sessions, runs, memory and settings, in one file. No keys or other secrets."
    >
      <span v-if="exporting" class="text-xs text-muted tabular-nums"
        >{{ formatBytes(bytes) }} so far</span
      >
      <button class="btn btn-sm" :disabled="exporting" @click="save"><Download />Export</button>
    </SettingRow>
    <SettingRow
      label="Move to another computer"
      hint="The same, with your keys, channels and MCP servers under a passphrase."
    >
      <button class="btn btn-sm" @click="isMoving = true"><KeyRound />Move</button>
      <MoveDialog v-if="isMoving" @close="isMoving = false" />
    </SettingRow>
    <SettingRow
      label="Import a file"
      hint="An export, a task file in YAML or JSON, a crontab, or OpenClaw's jobs. You see what it adds first."
    >
      <ImportButton outlined />
    </SettingRow>
  </SettingGroup>
</template>
