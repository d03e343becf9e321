<script setup lang="ts">
import { computed, ref } from 'vue'
import { callHost } from '@core/api/client'
import { MIN_PASSPHRASE_LENGTH } from '@core/api/move'
import { pauseAsMoved } from '@core/store/settings'
import { messageOf } from '@core/util/errors'
import { formatBytes } from '@core/util/format'
import { WHERE_TO_CONFIRM } from '../state/mode'
import { useServices } from '../state/services'
import AppDialog from '../ui/AppDialog.vue'
import FormField from '../ui/FormField.vue'
import WarningLine from '../ui/WarningLine.vue'
import { useToasts } from '../ui/toasts'
import { downloadExport } from './files'

const emit = defineEmits<{ close: [] }>()
const { store, hostFetch } = useServices()
const { attempt, show } = useToasts()

const passphrase = ref('')
const repeated = ref('')
const tried = ref(false)
const error = ref('')
const progress = ref('')
const saved = ref<{ name: string; contents: string[]; notes: string[] }>()

const differs = computed(() => tried.value && repeated.value !== passphrase.value)

async function save(): Promise<void> {
  tried.value = true
  error.value = ''
  if (differs.value || progress.value) return
  try {
    progress.value = `Confirm this ${WHERE_TO_CONFIRM}.`
    const { sealed, notes } = await callHost(hostFetch, 'POST /api/move/seal', {
      passphrase: passphrase.value,
    })
    const onProgress = (bytes: number): string => (progress.value = `${formatBytes(bytes)} so far`)
    saved.value = {
      name: await downloadExport(onProgress, sealed),
      contents: sealed.contents,
      notes,
    }
  } catch (cause) {
    error.value = messageOf(cause)
  }
  progress.value = ''
}

async function pause(): Promise<void> {
  await pauseAsMoved(store)
  show('Tasks are paused here. Resume them in the Scheduler.')
  emit('close')
}
</script>

<template>
  <AppDialog
    open
    :title="saved ? 'Pause the tasks here?' : 'Move to another computer'"
    :description="
      saved
        ? 'Otherwise they run on both computers, and both try to answer your Telegram bot.'
        : 'The export also gets your keys, channels, mail accounts, MCP servers and skills, encrypted with a passphrase.'
    "
    @update:open="emit('close')"
  >
    <template v-if="saved">
      <div class="flex flex-col gap-1.5">
        <p>Save the file, copy it to the other computer, and import it there:</p>
        <code class="frame bg-canvas px-3 py-2 text-xs wrap-anywhere"
          >zod import {{ saved.name }}</code
        >
        <p class="text-xs wrap-anywhere text-muted">
          Under the passphrase:
          {{ saved.contents.join(', ') || 'nothing, as you have no secrets' }}.
        </p>
      </div>
      <WarningLine v-for="note in saved.notes" :key="note">{{ note }}</WarningLine>
    </template>
    <form v-else id="move" class="flex flex-col gap-4" @submit.prevent="save">
      <FormField
        v-slot="{ control }"
        label="Passphrase"
        :hint="`At least ${MIN_PASSPHRASE_LENGTH} characters. Tasks and chats are not encrypted.`"
      >
        <input
          v-model="passphrase"
          v-bind="control"
          type="password"
          autocomplete="new-password"
          class="input w-full"
        />
      </FormField>
      <FormField
        v-slot="{ control }"
        label="Once more"
        :error="differs ? 'The two differ.' : undefined"
      >
        <input
          v-model="repeated"
          v-bind="control"
          type="password"
          autocomplete="new-password"
          class="input w-full"
        />
      </FormField>
      <p v-if="progress" role="status" class="text-muted tabular-nums">{{ progress }}</p>
      <p v-if="error" role="alert" class="tinted p-3 wrap-anywhere text-error">{{ error }}</p>
    </form>
    <template #actions>
      <button class="btn" @click="emit('close')">
        {{ saved ? 'Keep them running' : 'Cancel' }}
      </button>
      <button v-if="saved" class="btn btn-primary" @click="attempt(pause)">Pause them</button>
      <button v-else class="btn btn-primary" form="move" :disabled="!!progress">Export</button>
    </template>
  </AppDialog>
</template>
