<script setup lang="ts">
import { MessageSquare, Play, RotateCcw } from '@lucide/vue'
import { computed } from 'vue'
import { cancelRun, canKeepGoing } from '@core/actions/runs'
import { kindOf } from '@core/runs/report'
import { isOpen, type Run } from '@core/schema'
import { formatRelative } from '@core/util/format'
import { sameValue } from '@core/util/json'
import RunNotes from '../../chat/RunNotes.vue'
import RunProblem from '../../chat/RunProblem.vue'
import { resume } from '../../chat/turns'
import { useData } from '../../state/data'
import { useNavigation } from '../../state/navigation'
import { useNow } from '../../state/now'
import { useServices } from '../../state/services'
import { STATUSES } from '../../ui/status'
import StatusMark from '../../ui/StatusMark.vue'
import { useToasts } from '../../ui/toasts'
import { statusOf } from '../run-status'

const props = defineProps<{ run: Run }>()
const services = useServices()
const data = useData()
const navigation = useNavigation()
const now = useNow()
const { attempt } = useToasts()

const status = computed(() => statusOf(props.run))
const canRetry = computed(
  () =>
    ['failed', 'cancelled'].includes(props.run.status) &&
    !props.run.replay &&
    data.taskById.has(props.run.taskId ?? ''),
)

/** A retry goes on from its journal, which fits only the steps that the run began with. */
const isOutdated = computed(() => {
  const used = props.run.plan?.harness
  const current = data.harnesses.find(({ id }) => id === used?.id)
  return canRetry.value && !!current && !sameValue(current.steps, used?.steps)
})

const remarks = computed(() => {
  const { status, error, notes, readyAt, retries, reply } = props.run
  const isBackingOff = status === 'queued' && retries.length > 0 && readyAt && readyAt > now.value
  return [
    status !== 'failed' && error?.message,
    status === 'quiet' && !reply && 'There was nothing new to report.',
    status === 'queued' && readyAt === null && 'It waits for the run before it to end.',
    isBackingOff && `It tries again ${formatRelative(readyAt, now.value)}.`,
    isOutdated.value &&
      'The harness has changed since. “Retry from here” keeps the old steps; “Run now” on the task uses the new ones.',
    ...notes,
  ].filter((remark) => typeof remark === 'string')
})

function openSession(): void {
  const { sessionId, messageId } = props.run
  if (sessionId && messageId) navigation.go({ page: 'chat', sessionId, messageId })
}
</script>

<template>
  <div class="flex flex-col gap-2.5">
    <div class="flex min-h-7 flex-wrap items-center gap-2">
      <StatusMark
        role="status"
        class="mr-auto font-medium"
        :status="status"
        :label="run.rehearsal ? `${kindOf(run)} ${STATUSES[status].word.toLowerCase()}` : undefined"
      />
      <button v-if="run.messageId" class="btn btn-ghost btn-sm" @click="openSession">
        <MessageSquare />Open session
      </button>
      <button
        v-if="isOpen(run.status)"
        class="btn btn-sm"
        @click="attempt(() => cancelRun(services, run.id))"
      >
        Cancel run
      </button>
      <button v-else-if="canRetry" class="btn btn-sm" @click="attempt(() => resume(run))">
        <RotateCcw />Retry from here
      </button>
      <button v-else-if="canKeepGoing(run)" class="btn btn-sm" @click="attempt(() => resume(run))">
        <Play />Keep going
      </button>
    </div>
    <RunProblem v-if="run.status === 'failed' && run.error" :error="run.error" :run-id="run.id" />
    <RunNotes :flags="run.flags" :notes="remarks" />
  </div>
</template>
