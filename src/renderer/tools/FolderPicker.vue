<script setup lang="ts">
import { computed } from 'vue'
import { useToasts } from '../ui/toasts'
import AddFolder from './AddFolder.vue'
import { useFolders } from './folders'

const chosen = defineModel<string[]>({ required: true })
const folders = useFolders()
void useToasts().attempt(folders.refresh)

const paths = computed(() => [...new Set([...(folders.settings?.allowed ?? []), ...chosen.value])])

function add(path: string): void {
  chosen.value = [...new Set([...chosen.value, path])]
}
</script>

<template>
  <div role="group" aria-label="Folders" class="flex min-w-0 flex-col gap-2">
    <label v-for="path in paths" :key="path" class="flex items-start gap-2">
      <input v-model="chosen" type="checkbox" class="checkbox checkbox-sm" :value="path" />
      <span class="min-w-0 wrap-anywhere">{{ path }}</span>
    </label>
    <AddFolder @added="add" />
  </div>
</template>
