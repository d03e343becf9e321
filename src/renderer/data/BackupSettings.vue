<script setup lang="ts">
import { ref } from 'vue'
import type { Backup } from '@core/api/types'
import { messageOf } from '@core/util/errors'
import { formatBytes, formatDate, formatExact } from '@core/util/format'
import { useNow } from '../state/now'
import AppDialog from '../ui/AppDialog.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useBackups } from './backups'

const KINDS: Record<Backup['kind'], string> = {
  daily: 'Daily',
  manual: 'Made by you',
  replaced: 'Before a restore or takeover',
}

const { backups, error, busy, backUp, restore } = useBackups()
const now = useNow()
const chosen = ref<Backup>()

function confirm(backup: Backup): void {
  chosen.value = undefined
  void restore(backup)
}
</script>

<template>
  <SettingGroup
    title="Backups"
    description="One a day, without your keys. The last seven are kept."
  >
    <template #actions>
      <button class="btn btn-sm" :disabled="busy" @click="backUp">Back up now</button>
    </template>
    <p v-if="error" role="alert" class="px-4 py-3 text-error">
      The backups could not be listed: {{ messageOf(error) }}
    </p>
    <p v-else-if="!backups?.length" class="px-4 py-3 text-muted">
      {{ backups ? 'No backups yet.' : 'Looking for backups…' }}
    </p>
    <ul v-else aria-label="Backups" class="divide-y">
      <li v-for="backup in backups" :key="backup.name" class="flex items-center gap-4 px-4 py-2">
        <span class="w-32 shrink-0 font-medium tabular-nums" :title="backup.name">
          {{ formatDate(backup.at, now) }}
        </span>
        <span class="flex-1 truncate text-muted">{{ KINDS[backup.kind] }}</span>
        <span class="shrink-0 text-muted tabular-nums">{{ formatBytes(backup.bytes) }}</span>
        <button
          class="btn btn-ghost btn-sm"
          :aria-label="`Restore the backup of ${formatExact(backup.at)}`"
          :disabled="busy"
          @click="chosen = backup"
        >
          Restore
        </button>
      </li>
    </ul>
  </SettingGroup>
  <AppDialog
    v-if="chosen"
    open
    title="Restore this backup?"
    :description="`Tasks, sessions, runs and settings go back to ${formatExact(chosen.at)}. What you have now is kept as another backup.`"
    @update:open="chosen = undefined"
  >
    <template #actions>
      <button class="btn btn-ghost" @click="chosen = undefined">Cancel</button>
      <button class="btn btn-primary" @click="confirm(chosen)">Restore</button>
    </template>
  </AppDialog>
</template>
