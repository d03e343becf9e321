<script setup lang="ts">
import { Check } from '@lucide/vue'
import { computed } from 'vue'
import type { OnDeviceModel } from '@core/api/types'
import { addModelFile, describeProgress, isInProgress } from '@core/llm/on-device'
import { formatBytes } from '@core/util/format'
import { HOST_MACHINE } from '../state/mode'
import { useServices } from '../state/services'
import { useToasts } from '../ui/toasts'
import { useOnDevice } from './on-device'

/** `primary` marks the button as the screen's main action. */
const props = defineProps<{ model: OnDeviceModel; primary?: boolean }>()
const { hostFetch } = useServices()
const onDevice = useOnDevice()
const { attempt } = useToasts()

const action = computed((): string | undefined => {
  const { state, listed, bytes, error } = props.model
  if (state === 'unused') return 'Use'
  if (!listed || state === 'ready' || isInProgress(props.model)) return undefined
  if (state === 'partial') return 'Resume'
  return error ? 'Try again' : `Download ${formatBytes(bytes)}`
})

function start(): unknown {
  const { listed, name, file = '' } = props.model
  return listed ? onDevice.change('get', name) : attempt(() => addModelFile(hostFetch, file))
}

/** The second click of a double click on Download lands here. */
function cancel({ detail }: MouseEvent): void {
  if (detail < 2) void onDevice.change('cancel', props.model.name)
}
</script>

<template>
  <div role="group" :aria-label="model.title" class="flex flex-col gap-2">
    <div class="flex flex-wrap items-center gap-2">
      <div class="min-w-48 flex-1 wrap-anywhere"><slot /></div>
      <span v-if="model.state === 'ready'" class="flex items-center gap-1 text-success">
        <Check aria-hidden="true" />Ready
      </span>
      <button v-else-if="isInProgress(model)" class="btn btn-sm" @click="cancel">Cancel</button>
      <span v-else-if="model.listed?.fits === false" class="text-muted">
        Too big for {{ HOST_MACHINE }}
      </span>
      <button
        v-else-if="action"
        class="btn btn-sm"
        :class="{ 'btn-primary': primary }"
        @click="start"
      >
        {{ action }}
      </button>
      <slot name="actions" />
    </div>
    <div v-if="isInProgress(model) || model.state === 'partial'" class="flex items-center gap-3">
      <progress
        class="progress h-1.5 flex-1"
        :class="isInProgress(model) ? 'text-primary' : 'text-muted'"
        :aria-label="`Download of ${model.title}`"
        :value="model.receivedBytes"
        :max="model.bytes"
      />
      <span class="min-w-32 text-right text-xs text-muted tabular-nums">
        {{ model.state === 'partial' ? 'Stopped at ' : '' }}{{ describeProgress(model) }}
      </span>
    </div>
    <p v-if="model.error" role="alert" class="text-xs wrap-anywhere text-error">
      {{ model.error }}
    </p>
    <p v-else-if="model.state === 'missing'" class="text-xs text-warning">
      {{
        model.listed
          ? `It is set up, but its file is not on ${HOST_MACHINE}.`
          : 'Its file was moved, or is on another computer. Add it again below.'
      }}
    </p>
  </div>
</template>
