<script setup lang="ts">
import { Upload } from '@lucide/vue'
import { useFileDialog } from '@vueuse/core'
import { computed, ref, shallowRef, watch } from 'vue'
import { describePlan, ImportInterrupted, type ImportPlan } from '@core/transfer/plan'
import { messageOf } from '@core/util/errors'
import { spaceChanges } from '../state/space'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'
import { planFile } from './files'
import PlanSummary from './PlanSummary.vue'
import SealedPart from './SealedPart.vue'

defineProps<{ outlined?: boolean }>()

const open = ref(false)
const fileName = ref('')
const plan = shallowRef<ImportPlan>()
const withAccess = ref(false)
const error = shallowRef<unknown>()
const busy = ref(false)
const progress = ref(0)
const contents = computed(() => plan.value && describePlan(plan.value, withAccess.value))
const isEmptyJobFile = computed(() => plan.value?.differences && !contents.value)

let stop = new AbortController()
watch(open, (isOpen) => isOpen || stop.abort(new Error('The import was cancelled.')))

async function working(work: () => Promise<void>): Promise<void> {
  const { signal } = stop
  error.value = undefined
  progress.value = 0
  busy.value = true
  await work().catch((cause: unknown) => {
    if (!signal.aborted) error.value = cause
    else if (cause instanceof ImportInterrupted) useToasts().show(cause.message)
  })
  if (signal === stop.signal) busy.value = false
}

// Any file, since a crontab's name has no ending.
const picker = useFileDialog({ multiple: false, reset: true })
picker.onChange((files) => {
  const file = files?.[0]
  if (!file) return
  fileName.value = file.name
  plan.value = undefined
  withAccess.value = false
  open.value = true
  stop = new AbortController()
  const { signal } = stop
  void working(async () => {
    const planned = await planFile(file, signal, (fraction) => (progress.value = fraction))
    if (!signal.aborted) plan.value = planned
  })
})

function showUnlocked(unlocked: ImportPlan): void {
  plan.value = unlocked
  // The list of access has grown since the box was ticked.
  withAccess.value = false
}

const confirm = (): Promise<void> =>
  working(async () => {
    await plan.value?.apply({ withAccess: withAccess.value })
    spaceChanges.value++
    open.value = false
    useToasts().show(`Imported ${contents.value || 'the settings'}.`)
  })
</script>

<template>
  <button class="btn btn-sm" :class="{ 'btn-ghost': !outlined }" @click="picker.open()">
    <Upload />Import
  </button>
  <AppDialog
    v-model:open="open"
    :title="`Import ${fileName}`"
    description="Nothing changes until you confirm."
    wide
  >
    <SealedPart v-if="plan?.sealed && !busy" :sealed="plan.sealed" @unlocked="showUnlocked" />
    <PlanSummary v-if="plan" v-model:with-access="withAccess" :plan :locked="busy" />
    <div v-if="busy" role="status" class="flex flex-col gap-2 text-muted">
      {{ plan ? 'Importing…' : 'Reading the file…' }}
      <progress class="progress progress-primary" :value="progress" aria-label="Progress" />
    </div>
    <p v-if="error" role="alert" class="tinted p-3 wrap-anywhere text-error">
      <span class="block font-medium">{{
        error instanceof ImportInterrupted ? 'The import stopped' : 'Nothing was imported'
      }}</span>{{ messageOf(error) }}
    </p>
    <template #actions>
      <button class="btn btn-ghost" @click="open = false">Cancel</button>
      <button
        v-if="plan && !isEmptyJobFile"
        class="btn btn-primary"
        :disabled="busy"
        @click="confirm"
      >
        Import
      </button>
      <button v-else-if="error || plan" class="btn" @click="picker.open()">Choose a file</button>
    </template>
  </AppDialog>
</template>
