<script setup lang="ts">
import { ref } from 'vue'
import type { Backup } from '@core/api/types'
import { messageOf } from '@core/util/errors'
import { formatBytes, formatExact } from '@core/util/format'
import AppDialog from '../ui/AppDialog.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useBackups } from './backups'
import SecondFolderRow from './SecondFolderRow.vue'

const KINDS: Record<Backup['kind'], string> = {
  daily: 'Daily',
  manual: 'Made by you',
  replaced: 'Before a restore or takeover',
}

const FOLDERS: Record<NonNullable<Backup['folder']>, string> = {
  profile: 'Not copied',
  second: 'Second folder only',
  both: 'Copied',
}

const { state, error, busy, restored, refresh, backUp, restore } = useBackups()
const chosen = ref<Backup>()

function confirm(backup: Backup): void {
  chosen.value = undefined
  void restore(backup)
}
</script>

<template>
  <SettingGroup
    title="Backups"
    description="One a day, without your keys. The last seven of each kind are kept: daily, made by you, and from before a restore."
  >
    <template #actions>
      <button class="btn btn-sm" :disabled="!!busy" @click="backUp">
        {{ busy === 'backup' ? 'Backing up…' : 'Back up now' }}
      </button>
    </template>
    <SecondFolderRow v-if="state" :folder="state.folder" @changed="refresh" />
    <p v-if="busy === 'restore'" role="status" class="px-4 py-3 text-muted">
      Restoring the backup…
    </p>
    <p v-if="error" role="alert" class="px-4 py-3 text-error">
      The backups could not be listed: {{ messageOf(error) }}
    </p>
    <p v-else-if="!state?.backups.length" class="px-4 py-3 text-muted">
      {{ state ? 'No backups yet.' : 'Looking for backups…' }}
    </p>
    <ul v-else aria-label="Backups" class="divide-y">
      <li
        v-for="backup in state.backups"
        :key="backup.name"
        class="flex items-center gap-4 px-4 py-2 phone:gap-2 phone:pr-1"
      >
        <span class="w-40 shrink-0 font-medium tabular-nums phone:w-auto" :title="backup.name">
          {{ formatExact(backup.at) }}
        </span>
        <span class="flex-1 truncate text-muted"
          >{{ KINDS[backup.kind]
          }}<template v-if="backup.folder"> · {{ FOLDERS[backup.folder] }}</template></span
        >
        <span class="shrink-0 text-muted tabular-nums">{{ formatBytes(backup.bytes) }}</span>
        <button
          class="btn btn-ghost btn-sm"
          :aria-label="`Restore the backup of ${formatExact(backup.at)}`"
          :disabled="!!busy"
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
    :description="`Tasks, sessions, runs and settings go back to ${formatExact(chosen.at)}. What has run since will not run again. What you have now is kept as another backup.`"
    @update:open="chosen = undefined"
  >
    <template #actions>
      <button class="btn btn-ghost" @click="chosen = undefined">Cancel</button>
      <button class="btn btn-primary" @click="confirm(chosen)">Restore</button>
    </template>
  </AppDialog>
  <AppDialog
    v-if="restored"
    open
    title="The backup was restored"
    :description="`Your profile is as it was on ${formatExact(restored.at)}.`"
    @update:open="restored = undefined"
  >
    <ul class="flex list-disc flex-col gap-1 pl-5 wrap-anywhere">
      <li v-for="note in restored.notes" :key="note">{{ note }}</li>
    </ul>
    <template #actions>
      <button class="btn btn-primary" @click="restored = undefined">Done</button>
    </template>
  </AppDialog>
</template>
