<script setup lang="ts">
import FolderInput from './FolderInput.vue'
import { useFolders } from './folders'

defineEmits<{ added: [path: string] }>()
const { allow, pick } = useFolders()
</script>

<template>
  <FolderInput
    label="Folder path"
    noun="folder"
    placeholder="~/Documents/notes"
    :source="{ add: allow, pick }"
    @added="$emit('added', $event)"
  />
</template>
