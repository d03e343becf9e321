<script setup lang="ts">
import FolderSettings from './FolderSettings.vue'
import McpSettings from './McpSettings.vue'
import SecretSettings from './SecretSettings.vue'
import WebSearchSettings from './WebSearchSettings.vue'
</script>

<template>
  <McpSettings />
  <FolderSettings />
  <SecretSettings />
  <WebSearchSettings />
</template>
