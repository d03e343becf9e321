<script setup lang="ts">
import TransferSettings from '../transfer/TransferSettings.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import BackupSettings from './BackupSettings.vue'
import RetentionRow from './RetentionRow.vue'
import SpaceUsed from './SpaceUsed.vue'
</script>

<template>
  <SettingGroup title="History" description="Whatever is older is deleted once a day.">
    <RetentionRow
      setting="keepRunsDays"
      label="Keep run history"
      hint="The runs in Activity, with their steps. Usage is kept as long, and at least 90 days."
    />
    <RetentionRow
      setting="keepRunSessionsDays"
      label="Keep run sessions"
      hint="Sessions that tasks made, and old messages in their shared sessions, Reminders and Alerts. One that you pinned or wrote in always stays."
    />
  </SettingGroup>
  <TransferSettings />
  <!-- These grow as they load, and would move any button below them from under the pointer. -->
  <BackupSettings />
  <SpaceUsed />
</template>
