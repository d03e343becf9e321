<script setup lang="ts">
import { Folder, X } from '@lucide/vue'
import IconButton from '../ui/IconButton.vue'
import SettingGroup from '../ui/SettingGroup.vue'
import { useToasts } from '../ui/toasts'
import AddFolder from './AddFolder.vue'
import { useFolders } from './folders'

const folders = useFolders()
const { attempt, show } = useToasts()
void attempt(folders.refresh)

async function remove(path: string): Promise<void> {
  await folders.remove(path)
  show('The folder is no longer allowed.', { undo: () => folders.allow(path) })
}
</script>

<template>
  <SettingGroup
    title="Folders"
    description="The agent can read files only here, and asks before it writes."
  >
    <div
      v-for="path in folders.settings?.allowed"
      :key="path"
      class="flex items-center gap-2 px-4 py-2"
    >
      <Folder aria-hidden="true" class="shrink-0 text-muted" />
      <span class="min-w-0 flex-1 wrap-anywhere">{{ path }}</span>
      <IconButton :icon="X" :label="`Remove ${path}`" @click="attempt(() => remove(path))" />
    </div>
    <AddFolder class="px-4 py-3" />
  </SettingGroup>
</template>
