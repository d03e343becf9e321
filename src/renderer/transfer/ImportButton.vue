<script setup lang="ts">
import { Upload } from '@lucide/vue'
import { useFileDialog } from '@vueuse/core'
import { computed, ref, shallowRef } from 'vue'
import { messageOf } from '@core/util/errors'
import { describeCounts, type ImportPlan } from '@core/transfer/plan'
import AppDialog from '../ui/AppDialog.vue'
import { useToasts } from '../ui/toasts'
import PlanSummary from './PlanSummary.vue'
import { planFile } from './files'

defineProps<{ outlined?: boolean }>()

const open = ref(false)
const fileName = ref('')
const plan = shallowRef<ImportPlan>()
const withAccess = ref(false)
const error = ref('')
const busy = ref(false)
const contents = computed(() => plan.value && describeCounts(plan.value.counts))

async function working(work: () => Promise<void>): Promise<void> {
  error.value = ''
  busy.value = true
  await work().catch((cause) => (error.value = messageOf(cause)))
  busy.value = false
}

const picker = useFileDialog({ accept: '.yaml,.yml,.json', multiple: false, reset: true })
picker.onChange((files) => {
  const file = files?.[0]
  if (!file) return
  fileName.value = file.name
  plan.value = undefined
  withAccess.value = false
  open.value = true
  void working(async () => void (plan.value = await planFile(file)))
})

const confirm = (): Promise<void> =>
  working(async () => {
    await plan.value?.apply({ withAccess: withAccess.value })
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
    <PlanSummary v-if="plan" v-model:with-access="withAccess" :plan />
    <p v-else-if="busy" role="status" class="text-muted">Reading the file…</p>
    <p v-if="error" role="alert" class="tinted p-3 wrap-anywhere text-error">
      <span class="block font-medium">Nothing was imported</span>{{ error }}
    </p>
    <template #actions>
      <button class="btn btn-ghost" @click="open = false">Cancel</button>
      <button v-if="plan" class="btn btn-primary" :disabled="busy" @click="confirm">Import</button>
      <button v-else-if="error" class="btn" @click="picker.open()">Choose a file</button>
    </template>
  </AppDialog>
</template>
