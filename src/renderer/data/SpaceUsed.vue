<script setup lang="ts">
import { useAsyncState } from '@vueuse/core'
import { computed, ref, watch } from 'vue'
import { callHost } from '@core/api/client'
import { messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { useData } from '../state/data'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import { spaceChanges } from '../state/space'
import SettingGroup from '../ui/SettingGroup.vue'

const PAGE = 8

const { hostFetch, archive } = useServices()
const data = useData()
const navigation = useNavigation()
const shown = ref(PAGE)

const {
  state: space,
  error,
  execute,
} = useAsyncState(
  // It is measured in the archive, so the last changes have to be there.
  async () => {
    await archive?.flush()
    return callHost(hostFetch, 'GET /api/space')
  },
  undefined,
  { resetOnExecute: false, onError: () => undefined },
)
watch(spaceChanges, () => execute())

const total = computed(
  () =>
    space.value &&
    `${formatBytes(space.value.archiveBytes)} in the archive, and ${formatBytes(space.value.backupBytes)} of backups. ${space.value.undoBytes > 0 ? `Copies for Undo take ${formatBytes(space.value.undoBytes)}. ` : ''}The app also keeps a working copy.`,
)
</script>

<template>
  <SettingGroup title="Disk space" :description="total">
    <p v-if="error" role="alert" class="px-4 py-3 text-error">{{ messageOf(error) }}</p>
    <p v-else-if="!space" role="status" class="px-4 py-3 text-muted">Measuring…</p>
    <p v-else-if="space.parts.length === 0" class="px-4 py-3 text-muted">Nothing is stored yet.</p>
    <ul v-else aria-label="Space by task" class="py-2">
      <li
        v-for="{ id, name, bytes } in space.parts.slice(0, shown)"
        :key="id"
        class="grid h-8 grid-cols-[3fr_2fr_4.5rem] items-center gap-3 px-4 touch:h-10 phone:grid-cols-[3fr_1fr_4.5rem]"
      >
        <button
          v-if="data.taskById.has(id)"
          class="truncate text-left hover:underline"
          @click="navigation.go({ drawer: 'task', taskId: id })"
        >
          {{ name }}
        </button>
        <span v-else class="truncate">{{ name }}</span>
        <span
          class="h-2 min-w-0.5 rounded-xs"
          :class="data.taskById.has(id) ? 'bg-primary' : 'bg-primary/40'"
          :style="{ width: `${(100 * bytes) / space.archiveBytes}%` }"
        />
        <span class="text-right text-muted tabular-nums">{{ formatBytes(bytes) }}</span>
      </li>
      <li v-if="space.parts.length > shown" class="px-2">
        <button class="btn btn-ghost btn-sm" @click="shown += PAGE">Show more</button>
      </li>
    </ul>
  </SettingGroup>
</template>
