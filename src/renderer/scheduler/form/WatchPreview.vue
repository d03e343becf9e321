<script setup lang="ts">
import { Eye } from '@lucide/vue'
import { onUnmounted, ref } from 'vue'
import type { Observation } from '@core/api/watch'
import { effectiveAccess, hostAccess, watchAccess } from '@core/policy/access'
import { allowCommands } from '@core/policy/commands'
import type { WatchSource } from '@core/schema'
import { watchProblems } from '@core/tasks/watch'
import { messageOf } from '@core/util/errors'
import { causeIn } from '@core/util/text'
import { useServices } from '../../state/services'
import WarningLine from '../../ui/WarningLine.vue'
import { useForm } from './task-form'

const props = defineProps<{ source: WatchSource }>()
const { hostTools, hostFetch } = useServices()
const { draft } = useForm()

const seen = ref<Observation | 'checking'>()
const leaving = new AbortController()
onUnmounted(() => leaving.abort())

async function observe({ source } = props): Promise<Observation> {
  const [problem] = watchProblems(source)
  if (problem) throw problem
  await allowCommands(
    hostFetch,
    watchAccess(source).map(({ id }) => id),
  )
  return hostTools.observe(
    source,
    { ...hostAccess(effectiveAccess(draft.value, null)), timeZone: draft.value.timeZone },
    leaving.signal,
    {},
  )
}

async function check(): Promise<void> {
  seen.value = 'checking'
  seen.value = await observe().catch((error: unknown): Observation => ({
    status: 'error',
    text: messageOf(error),
  }))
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
      <template v-if="seen.status === 'ok'">
        <p role="status" class="text-xs">{{ seen.summary }}</p>
        <pre
          role="region"
          aria-label="What it sees"
          tabindex="0"
          class="frame max-h-48 overflow-y-auto bg-canvas p-2.5 text-xs break-words whitespace-pre-wrap"
          v-text="seen.text || '(nothing)'"
        />
        <WarningLine v-for="note in seen.notes" :key="note">{{ note }}</WarningLine>
      </template>
      <p v-else role="alert" class="text-xs break-words text-error">{{ causeIn(seen.text) }}</p>
    </template>
  </div>
</template>
