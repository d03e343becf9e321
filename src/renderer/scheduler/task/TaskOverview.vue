<script setup lang="ts">
import { FAILURES_TO_PAUSE } from '@core/runs/finish'
import { computed } from 'vue'
import { channelIdsOf, channelStatus } from '@core/delivery/channels/status'
import { formatUsage } from '@core/llm/usage'
import { describeChecks } from '@core/runs/checks'
import { spendId } from '@core/runs/spend'
import { describeDuration } from '@core/schedule/describe'
import { silenceOf, webhookIdOf, type Task } from '@core/schema'
import { describeWatch } from '@core/tasks/watch'
import { describeBudgets } from '@core/tasks/draft'
import { skillIsMissing } from '@core/tasks/skills'
import { dayOf, formatRelative } from '@core/util/format'
import { capitalise } from '@core/util/text'
import { useChannels } from '../../channels/channels'
import { useData } from '../../state/data'
import { useLiveRow } from '../../state/live-query'
import { useNow } from '../../state/now'
import { useSkills } from '../../tools/skills'
import { useToasts } from '../../ui/toasts'
import StatusMark from '../../ui/StatusMark.vue'
import FactList from '../FactList.vue'
import { DELIVERIES, WEBHOOK_LABELS } from '../form/choices'
import { useTaskActions } from '../task-actions'
import { useTaskState } from '../task-state'
import TaskTrouble from '../TaskTrouble.vue'

const props = defineProps<{ task: Task }>()
const data = useData()
const now = useNow()
const actions = useTaskActions()
const state = useTaskState(() => props.task)

const skills = useSkills()
if (props.task.skills) void useToasts().attempt(skills.refresh)

const progress = computed(() => data.progress.get(props.task.id))
const spend = useLiveRow('spend', () => spendId(dayOf(now.value), props.task.id))

const silence = computed(() => progress.value && silenceOf(progress.value))

const channels = useChannels()
const sendsTo = computed(() =>
  channelIdsOf(props.task, channels.value).map((id) => {
    const name = channels.value.find((channel) => channel.id === id)?.name
    return name ?? (channels.loading.value ? id : `${id} (missing)`)
  }),
)
const webhookQueue = useLiveRow('queues', () => props.task.webhook && webhookIdOf(props.task.id))
const webhookStatus = computed(() => channelStatus({}, webhookQueue.value, now.value))

const lastSuccess = computed(() => {
  const at = progress.value?.lastHealthyAt
  return at === undefined ? 'None yet' : formatRelative(Math.min(at, now.value), now.value)
})

const facts = computed(() => {
  const { harnessId, model, effort, watch, delivery, webhook, alertAfterMs } = props.task
  return {
    Schedule: state.value.summary,
    Next: state.value.next,
    Watches: watch && describeWatch(watch.source),
    Harness: data.harnesses.find((harness) => harness.id === harnessId)?.name,
    Skills: props.task.skills?.join(', '),
    Model: model?.model,
    Effort: effort,
    Rounds: props.task.rounds?.toString(),
    Delivery: DELIVERIES[delivery.kind],
    'Sends to': sendsTo.value.join(', '),
    Webhook: webhook && WEBHOOK_LABELS[webhook.format],
    Alert: alertAfterMs ? `After ${describeDuration(alertAfterMs)} without a success` : undefined,
    'Last success': alertAfterMs ? lastSuccess.value : undefined,
    'Spent today': (spend.value && formatUsage(spend.value)) || 'Nothing',
    Budget: describeBudgets(props.task),
    Checks: capitalise(describeChecks(props.task.checks)),
  }
})
</script>

<template>
  <div class="flex flex-col gap-3">
    <div v-if="progress?.pausedByFailures" class="tinted flex items-center gap-3 p-3 text-warning">
      <p v-if="progress.failuresInARow >= FAILURES_TO_PAUSE" class="flex-1">
        Paused after {{ progress.failuresInARow }} failed runs in a row, so that it spends no more.
      </p>
      <p v-else class="flex-1">Failures paused it. A run has worked since, so you can resume it.</p>
      <button class="btn btn-sm" @click="actions.setEnabled(task.id, true)">Resume</button>
    </div>
    <StatusMark
      v-else-if="state.activity ?? state.last"
      :status="state.status"
      :label="state.activity ?? state.last"
      class="font-medium"
    />
    <p v-if="silence?.alerted" class="tinted p-3 text-warning">
      No run has succeeded for more than {{ describeDuration(silence.afterMs) }}.
    </p>
    <p v-if="webhookStatus.state === 'failing'" class="tinted p-3 text-warning">
      Webhook: {{ webhookStatus.text }}
    </p>
    <p
      v-for="name in task.skills?.filter(skills.isMissing)"
      :key="name"
      class="tinted p-3 text-warning"
    >
      {{ skillIsMissing(name) }}
    </p>
    <TaskTrouble v-if="progress" :progress="progress" />
    <FactList :facts="facts" />
  </div>
</template>
