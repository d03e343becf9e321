<script setup lang="ts">
import { FilePen, Undo2 } from '@lucide/vue'
import { computed, ref, shallowRef, watch } from 'vue'
import { readUndoState, undoRun } from '@core/actions/undo'
import { isOpen, type RunReport } from '@core/schema'
import type { UndoState } from '@core/schema/file-change'
import { plural } from '@core/util/format'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'

const { report } = defineProps<{ report: RunReport }>()
const { hostFetch } = useServices()
const { attempt, show } = useToasts()
const states = shallowRef<UndoState[]>()
const isUndoing = ref(false)

const files = computed((): UndoState[] => states.value ?? report.changedFiles ?? [])
const count = computed(() => new Set(files.value.map(({ path }) => path)).size)
const canUndo = computed(() => states.value?.some(({ undone, problem }) => !undone && !problem))
/** A file that was in the way may have been put back since. */
const canRetry = ref(false)

watch(
  [() => report.runId, () => report.status],
  async () => {
    states.value = undefined
    canRetry.value = false
    if (isOpen(report.status)) return
    await attempt(async () => (states.value = await readUndoState(hostFetch, report)))
  },
  { immediate: true },
)

async function undo(): Promise<void> {
  isUndoing.value = true
  await attempt(async () => {
    states.value = await undoRun(hostFetch, report)
    const left = states.value.filter(({ undone }) => !undone).length
    canRetry.value = left > 0
    show(left > 0 ? `${plural(left, 'change')} could not be undone.` : 'The files are restored.')
  })
  isUndoing.value = false
}
</script>

<template>
  <section aria-label="Changed files" class="frame overflow-hidden text-sm">
    <div class="flex h-10 items-center gap-2 border-b pr-2 pl-3.5">
      <FilePen aria-hidden="true" class="text-muted" />
      <span class="flex-1 font-medium">Changed {{ plural(count, 'file') }}</span>
      <button v-if="canUndo || canRetry" class="btn btn-sm" :disabled="isUndoing" @click="undo">
        <Undo2 aria-hidden="true" />Undo
      </button>
    </div>
    <ul tabindex="0" aria-label="Files" class="max-h-56 space-y-1.5 overflow-y-auto px-3.5 py-2.5">
      <li v-for="(file, place) in files" :key="place" class="flex gap-3 text-xs">
        <span class="w-14 shrink-0 text-muted capitalize">
          {{ file.undone ? 'undone' : file.kind }}
        </span>
        <span class="min-w-0 wrap-anywhere">
          <span class="font-mono" :class="{ 'text-muted line-through': file.undone }">
            {{ file.from ? `${file.from} → ${file.path}` : file.path }}
          </span>
          <span v-if="file.problem" class="block text-warning">
            Undo leaves it alone: it {{ file.problem }}.
          </span>
        </span>
      </li>
    </ul>
  </section>
</template>
