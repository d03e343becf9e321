<script setup lang="ts">
import { History } from '@lucide/vue'
import { computedAsync, refDebounced } from '@vueuse/core'
import { computed, reactive, ref } from 'vue'
import { describeEstimate, estimateReplays, queueReplay } from '@core/review/replay'
import type { RunView } from '@core/runs/report'
import { messageOf } from '@core/util/errors'
import ModelPicker from '../providers/ModelPicker.vue'
import { useNavigation } from '../state/navigation'
import { useServices } from '../state/services'
import InstructionsField from '../tools/InstructionsField.vue'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import { useToasts } from '../ui/toasts'

const props = defineProps<{ view: RunView }>()
const emit = defineEmits<{ close: [] }>()
const services = useServices()
const navigation = useNavigation()
const { attempt, fail } = useToasts()

const { prompt = '', instructions, model = null } = props.view.run.plan ?? {}
const fields = reactive({ prompt, instructions, model })
const changes = computed(() => ({ ...fields, model: fields.model && { ...fields.model } }))
const settled = refDebounced(changes, 200)
const cost = computedAsync(() =>
  estimateReplays(services, [props.view], settled.value).then(describeEstimate, messageOf),
)

const isStarting = ref(false)
async function start(): Promise<void> {
  isStarting.value = true
  const run = await attempt(() => queueReplay(services, props.view, changes.value))
  isStarting.value = false
  if (!run) return
  if (run.trigger === 'chat') services.scheduler.start(run.id).catch(fail)
  navigation.go({ drawer: 'run', runId: run.id })
}
</script>

<template>
  <AppDialog
    title="Replay this run"
    description="The model gets what this run read. Changes are only simulated, and nothing is delivered."
    wide
    open
    @update:open="emit('close')"
  >
    <FormField v-slot="{ control }" label="Prompt">
      <textarea
        v-bind="control"
        v-model="fields.prompt"
        class="textarea field-sizing-content max-h-64 w-full resize-none"
      />
    </FormField>
    <InstructionsField v-model="fields.instructions" />
    <FormField v-slot="{ control }" label="Model">
      <ModelPicker v-bind="control" v-model="fields.model" class="w-full" />
    </FormField>
    <p role="status" class="min-h-5 text-muted">{{ cost }}</p>
    <template #actions>
      <button class="btn btn-ghost" @click="emit('close')">Cancel</button>
      <button class="btn btn-primary" :disabled="!cost || isStarting" @click="start">
        <History />Replay
      </button>
    </template>
  </AppDialog>
</template>
