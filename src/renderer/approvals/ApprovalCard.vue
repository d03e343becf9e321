<script setup lang="ts">
import { computed, ref, watch } from 'vue'
import { formatDate } from '@core/util/format'
import type { Ask, Decision, Run } from '@core/schema'
import { decide } from '@core/actions/runs'
import { confirmApprovedCommands } from '@core/policy/commands'
import { useNow } from '../state/now'
import { useServices } from '../state/services'
import { isTouch } from '../ui/screen'
import StatusMark from '../ui/StatusMark.vue'
import { useToasts } from '../ui/toasts'
import AskArguments from './AskArguments.vue'
import AskDiff from './AskDiff.vue'
import { choicesFor } from './choices'

const { run } = defineProps<{ run: Run }>()
const services = useServices()
const now = useNow()
const { attempt } = useToasts()
const answers = ref<Record<string, Decision>>({})
const sending = ref(false)

const asks = computed(() => run.waiting?.asks ?? [])
const allTools = computed(() => asks.value.every(({ kind }) => kind === 'tool'))
const heading = computed(() => {
  if (asks.value.every(({ kind }) => kind === 'unknown')) return 'Did this happen?'
  return asks.value.every(({ kind, name }) => kind === 'task' && name === 'schedule_task')
    ? 'Schedule this?'
    : 'Waiting for your approval'
})

// An answer to one request must never carry over to the next.
watch([() => run.id, () => run.waiting?.expiresAt], () => (answers.value = {}))

/** A round's calls are one request, which is sent once each has its answer. */
async function answer(answered: Ask[], decision: Decision): Promise<void> {
  for (const { stepKey } of answered) answers.value[stepKey] = decision
  if (!asks.value.every(({ stepKey }) => stepKey in answers.value)) return
  sending.value = true
  const given = { ...answers.value }
  await attempt(async () => {
    await confirmApprovedCommands(services.hostFetch, run, given)
    await decide(services, run.id, given)
  })
  answers.value = {}
  sending.value = false
}
</script>

<template>
  <section v-if="run.waiting" aria-label="Approval" class="tinted p-3 text-sm text-warning">
    <div class="flex flex-wrap items-center justify-between gap-x-3">
      <StatusMark status="waiting" :label="heading" class="font-medium" />
      <span class="text-xs text-muted">Expires: {{ formatDate(run.waiting.expiresAt, now) }}</span>
    </div>
    <fieldset :disabled="sending" class="min-w-0 divide-y text-base-content">
      <div
        v-for="ask in asks"
        :key="ask.stepKey"
        role="group"
        :aria-label="ask.name"
        class="flex flex-col gap-2.5 py-3 last:pb-0"
      >
        <p class="wrap-anywhere whitespace-pre-line">{{ ask.text }}</p>
        <template v-if="ask.diff">
          <AskDiff :diff="ask.diff" />
          <details>
            <summary class="cursor-pointer text-xs text-muted">The exact call</summary>
            <AskArguments :values="ask.arguments" class="mt-2" />
          </details>
        </template>
        <AskArguments v-else :values="ask.arguments" />
        <div class="flex flex-wrap gap-2 phone:*:grow">
          <button
            v-for="({ decision, label, title }, place) in choicesFor(ask, run)"
            :key="decision"
            type="button"
            class="btn btn-sm"
            :class="{
              'btn-primary':
                asks.length > 1
                  ? answers[ask.stepKey] === decision
                  : place === 0 && ask.kind !== 'unknown',
            }"
            :aria-pressed="asks.length > 1 ? answers[ask.stepKey] === decision : undefined"
            :title="title"
            @click="answer([ask], decision)"
          >
            {{ label }}
          </button>
        </div>
        <!-- A finger cannot hover, to see these as titles. -->
        <template v-for="{ decision, label, title } in choicesFor(ask, run)" :key="decision">
          <p v-if="title && isTouch" class="text-xs wrap-anywhere text-muted">
            “{{ label }}”: {{ title }}.
          </p>
        </template>
      </div>
      <div v-if="asks.length > 1" class="flex flex-wrap items-center gap-2 pt-3">
        <span class="flex-1 text-muted"
          >{{ Object.keys(answers).length }} of {{ asks.length }} answered</span
        >
        <template v-if="allTools">
          <button type="button" class="btn btn-sm" @click="answer(asks, 'reject')">
            Reject all
          </button>
          <button type="button" class="btn btn-primary btn-sm" @click="answer(asks, 'once')">
            Allow all once
          </button>
        </template>
      </div>
    </fieldset>
  </section>
</template>
