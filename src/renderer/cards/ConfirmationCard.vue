<script setup lang="ts">
import { reactive, ref, watch } from 'vue'
import StatusMark from '../ui/StatusMark.vue'
import type { ReplyActions, Verdict } from './actions'
import MarkdownText from './MarkdownText.vue'

const props = defineProps<{
  plan: string
  tools: string[]
  verdict?: Verdict
  send?: ReplyActions['send']
}>()
const emit = defineEmits<{ decide: [verdict: Verdict] }>()

const unticked = reactive(new Set<string>())
const sent = ref(false)
watch(
  () => props.verdict,
  () => (sent.value = false),
)

async function decide(approved: boolean): Promise<void> {
  const tools = approved ? props.tools.filter((tool) => !unticked.has(tool)) : []
  const choice = props.tools.length ? ` Tools to use: ${tools.join(', ') || 'none'}.` : ''
  sent.value = true
  if (await props.send?.(approved ? `Approved.${choice}` : 'Rejected. Do not go ahead.')) {
    emit('decide', { approved, tools })
  } else sent.value = false
}
</script>

<template>
  <div class="px-3.5 py-3 text-sm" :class="verdict ? 'frame' : 'tinted text-primary'">
    <p class="font-semibold">Go ahead with this plan?</p>
    <fieldset class="min-w-0 text-base-content" :disabled="!send || sent || !!verdict">
      <MarkdownText :text="plan" class="mb-1.5" />
      <label v-for="(tool, index) in tools" :key="index" class="flex gap-2.5 py-1">
        <input
          type="checkbox"
          class="checkbox mt-0.5 size-4 p-0.5 checked:checkbox-primary"
          :checked="verdict ? verdict.tools.includes(tool) : !unticked.has(tool)"
          @change="unticked.delete(tool) || unticked.add(tool)"
        />
        {{ tool }}
      </label>
      <div class="mt-2 flex flex-wrap items-center gap-2">
        <StatusMark v-if="verdict?.approved" status="done" label="Approved" />
        <StatusMark v-else-if="verdict" status="rejected" />
        <template v-else>
          <button type="button" class="btn btn-primary btn-sm" @click="decide(true)">
            Approve
          </button>
          <button type="button" class="btn btn-sm" @click="decide(false)">Reject</button>
          <span class="text-xs text-muted">Sends your answer. It grants no tool.</span>
        </template>
      </div>
    </fieldset>
  </div>
</template>
