<script setup lang="ts">
import { Eye } from '@lucide/vue'
import { onUnmounted, ref } from 'vue'
import { effectiveAccess, hostAccess } from '@core/policy/access'
import type { ToolResult, WatchSource } from '@core/schema'
import { messageOf } from '@core/util/errors'
import { clip } from '@core/util/text'
import { useServices } from '../../state/services'
import { useForm } from './task-form'

const SHOWN_CHARS = 4_000

const props = defineProps<{ source: WatchSource }>()
const { hostTools } = useServices()
const { draft } = useForm()

const seen = ref<ToolResult | 'checking'>()
const leaving = new AbortController()
onUnmounted(() => leaving.abort())

async function check(): Promise<void> {
  const { source } = props
  const access = hostAccess(effectiveAccess(draft.value, null))
  seen.value = 'checking'
  seen.value = await hostTools
    .observe(source, access, leaving.signal)
    .catch((error: unknown): ToolResult => ({ status: 'error', text: messageOf(error) }))
}
</script>

<template>
  <div class="flex flex-col gap-2">
    <button
      type="button"
      class="btn self-start btn-sm"
      :disabled="seen === 'checking'"
      @click="check"
    >
      <Eye />{{ seen === 'checking' ? 'Checking…' : 'Show what it sees' }}
    </button>
    <template v-if="seen && seen !== 'checking'">
      <pre
        v-if="seen.status === 'ok'"
        role="region"
        aria-label="What it sees"
        tabindex="0"
        class="frame max-h-48 overflow-y-auto bg-canvas p-2.5 text-xs break-words whitespace-pre-wrap"
        v-text="clip(seen.text, SHOWN_CHARS) || '(nothing)'"
      />
      <p v-else role="alert" class="text-xs break-words text-error">
        {{ seen.text.replace(/^Error: /, '') }}
      </p>
    </template>
  </div>
</template>
