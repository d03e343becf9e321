<script setup lang="ts">
import CommandSettings from './CommandSettings.vue'
import FolderSettings from './FolderSettings.vue'
import McpSettings from './McpSettings.vue'
import SecretSettings from './SecretSettings.vue'
import SkillSettings from './SkillSettings.vue'
import WebSearchSettings from './WebSearchSettings.vue'
</script>

<template>
  <McpSettings />
  <FolderSettings />
  <CommandSettings />
  <SecretSettings />
  <SkillSettings />
  <WebSearchSettings />
</template>
