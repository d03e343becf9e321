<script setup lang="ts">
import SettingGroup from '../ui/SettingGroup.vue'
import BackupSettings from './BackupSettings.vue'
import RetentionRow from './RetentionRow.vue'
</script>

<template>
  <SettingGroup title="History" description="Whatever is older is deleted each night.">
    <RetentionRow
      setting="keepRunsDays"
      label="Keep run history"
      hint="The runs in Activity, with their steps."
    />
    <RetentionRow
      setting="keepRunSessionsDays"
      label="Keep run sessions"
      hint="Sessions that tasks made. One that you pinned or wrote in always stays."
    />
  </SettingGroup>
  <BackupSettings />
</template>
