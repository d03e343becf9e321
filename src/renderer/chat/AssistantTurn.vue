<script setup lang="ts">
import type { AssistantMessage, Run, UserMessage } from '@core/schema'
import { setCardState } from '@core/actions/sessions'
import { isCommandOutput } from '@core/runs/report'
import { AlarmClock } from '@lucide/vue'
import { computed, defineAsyncComponent } from 'vue'
import type { ReplyActions } from '../cards/actions'
import ReplyView from '../cards/ReplyView.vue'
import { useLiveText } from '../state/live-text'
import { useRunView } from '../state/run-view'
import { useServices } from '../state/services'
import CommandOutput from '../ui/CommandOutput.vue'
import { useToasts } from '../ui/toasts'
import { saidIn } from './live-answer'
import RunCard from './RunCard.vue'
import RunProgress from './RunProgress.vue'
import TurnEnding from './TurnEnding.vue'
import { sendSuggestion } from './turns'

const ApprovalCard = defineAsyncComponent(() => import('../approvals/ApprovalCard.vue'))

/** It has a `run` while that is open, and then a `message`. */
const props = defineProps<{
  message?: AssistantMessage
  run?: Run
  question?: UserMessage
  fromTask?: boolean
}>()

const view = useRunView(() => props.run?.id)
const live = useLiveText(() => props.run?.id)
const report = computed(() => props.message?.report ?? view.value?.report)
const text = computed(() => props.message?.text ?? saidIn(live.value, 'main', view.value?.steps))

const actions = computed((): ReplyActions | undefined => {
  if (!props.message) return undefined
  const { id, sessionId } = props.message
  return {
    send: (text) => sendSuggestion({ sessionId, text }),
    save: (place, state) =>
      useToasts().attempt(() => setCardState(useServices(), id, place, state)),
  }
})
</script>

<template>
  <p v-if="message && !message.report" class="tinted flex gap-2.5 px-3.5 py-2.5 text-primary">
    <AlarmClock class="mt-1" />
    <span class="min-w-0 whitespace-pre-wrap text-base-content wrap-anywhere">{{ text }}</span>
  </p>
  <div v-else class="space-y-2.5" :aria-busy="!!run && !run.waiting">
    <RunCard v-if="report" :report="report" :live="live" />
    <CommandOutput v-if="report && isCommandOutput(report)" :text="text" />
    <ReplyView
      v-else
      :text="text"
      :streaming="!!run && !run.waiting"
      :actions="actions"
      :card-state="message?.cardState"
    />
    <div v-if="run?.waiting" class="text-sm"><ApprovalCard :run="run" /></div>
    <RunProgress v-else-if="run" :run="run" />
    <TurnEnding
      v-else-if="message?.report"
      :message="message"
      :report="message.report"
      :question="question"
      :from-task="fromTask"
    />
  </div>
</template>
