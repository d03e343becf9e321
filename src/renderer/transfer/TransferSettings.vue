<script setup lang="ts">
import { Download } from '@lucide/vue'
import { ref } from 'vue'
import { formatBytes } from '@core/util/format'
import SettingGroup from '../ui/SettingGroup.vue'
import SettingRow from '../ui/SettingRow.vue'
import { useToasts } from '../ui/toasts'
import ImportButton from './ImportButton.vue'
import { downloadExport } from './files'

const exporting = ref(false)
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
      label="Import a file"
      hint="An export, a task file in YAML or JSON, a crontab, or OpenClaw's jobs. You see what it adds first."
    >
      <ImportButton outlined />
    </SettingRow>
  </SettingGroup>
</template>
