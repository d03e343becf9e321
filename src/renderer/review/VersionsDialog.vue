<script setup lang="ts">
import { computed, ref } from 'vue'
import { changesIn, describeAuthor, goBackTo, isCurrent } from '@core/review/versions'
import type { Version } from '@core/schema'
import { queries } from '@core/store/queries'
import { impliedVersion, type VersionedTable } from '@core/store/versions'
import { formatDate, formatExact } from '@core/util/format'
import AskDiff from '../approvals/AskDiff.vue'
import { useData } from '../state/data'
import { useLiveScan } from '../state/live-query'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'

const PAGE = 10

const props = defineProps<{ table: VersionedTable; row: Version['content'] }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()
const data = useData()
const now = useNow()
const { attempt, show } = useToasts()

const limit = ref(PAGE)
// One more than is shown, as each is compared with the one before it.
const stored = useLiveScan(() =>
  queries.versionsOf(props.row.id, { reverse: true, limit: limit.value + 1 }),
)
const entries = computed(() => {
  const { table, row } = props
  const versions = row.version === undefined ? [impliedVersion(table, row)] : stored.value
  return versions
    .slice(0, limit.value)
    .map((version, index) => ({ version, ...changesIn(version, versions[index + 1], data) }))
})

const isBusy = ref(false)
async function goBack(version: Version): Promise<void> {
  isBusy.value = true
  const reverted = await attempt(() => goBackTo(services, version))
  isBusy.value = false
  if (reverted) show([`Went back to version ${version.number}.`, ...reverted.notes].join(' '))
}
</script>

<template>
  <AppDialog title="Versions" :description="row.name" wide open @update:open="emit('close')">
    <ol class="flex flex-col gap-5">
      <li
        v-for="{ version, diff } in entries"
        :key="version.id"
        :aria-label="`Version ${version.number}`"
      >
        <div class="mb-1.5 flex min-h-7 flex-wrap items-center gap-x-2">
          <span class="font-medium">Version {{ version.number }}</span>
          <span class="flex-1 text-muted">
            {{ describeAuthor(version) }} ·
            <time :title="formatExact(version.at)">{{ formatDate(version.at, now) }}</time>
          </span>
          <span v-if="isCurrent(version, row)" class="text-xs font-medium text-success"
            >Current</span
          >
          <button v-else class="btn btn-sm" :disabled="isBusy" @click="goBack(version)">
            Go back to this
          </button>
        </div>
        <AskDiff v-if="diff" :diff />
      </li>
    </ol>
    <button v-if="stored.length > limit" class="btn self-start btn-sm" @click="limit += PAGE">
      Show older versions
    </button>
  </AppDialog>
</template>
