<script setup lang="ts">
import { computed } from 'vue'
import { describeOutgoing, isPostOfResult } from '@core/delivery/channels/status'
import { estimateMark } from '@core/llm/usage'
import { describeVersion, type RunView } from '@core/runs/report'
import { webhookIdOf, type Run, type RunnerKind, type SendQueue, type Usage } from '@core/schema'
import { queries } from '@core/store/queries'
import { formatDuration, formatExact, formatMoney, formatTokens, plural } from '@core/util/format'
import FactList from '../../scheduler/FactList.vue'
import { useLiveScan } from '../../state/live-query'

const RUNNERS: Record<RunnerKind, string> = {
  page: 'The window',
  worker: 'The service worker',
  main: 'The always-on app',
  daemon: 'zod daemon',
  command: 'The zod command',
}

const DUE_LABELS: Record<Run['trigger'], string> = {
  schedule: 'Due',
  after: 'Triggered',
  event: 'Arrived',
  manual: 'Asked for',
  chat: 'Asked for',
}

const props = defineProps<{ view: RunView }>()

const outgoing = useLiveScan(() => queries.outgoingOfRun(props.view.run.id))
const queues = useLiveScan(() => (outgoing.value.length > 0 ? queries.queuesByDueTime() : null))
const queueOf = (channelId: string): SendQueue | undefined =>
  queues.value.find(({ id }) => id === channelId)

function describeWebhook({ state, attempts, error }: NonNullable<Run['webhook']>): string {
  if (state === 'sent') return attempts > 1 ? `Sent at try ${attempts}` : 'Sent'
  if (state === 'failed') return `Failed after ${plural(attempts, 'try', 'tries')}: ${error}`
  const queue = queueOf(webhookIdOf(props.view.run.taskId ?? ''))
  if (queue?.waitsFor === 'quiet-hours') return 'Held until quiet hours end'
  const cause = error ?? queue?.failure?.error
  return cause ? `Will try again: ${cause}` : 'Sending'
}

function describeCache({ cachedTokens, cacheWriteTokens }: Usage): string {
  return [
    cachedTokens && `${formatTokens(cachedTokens)} read`,
    cacheWriteTokens && `${formatTokens(cacheWriteTokens)} written`,
  ]
    .filter(Boolean)
    .join(', ')
}

const facts = computed(() => {
  const { run, report } = props.view
  const { dueAt, startedAt, usage, count, quietSince } = run
  const lateMs = (startedAt ?? dueAt) - dueAt
  const late = lateMs >= 1_000 ? ` (${formatDuration(lateMs)} late)` : ''
  const tokens = `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out`
  return {
    [DUE_LABELS[run.trigger]]: formatExact(dueAt),
    Covers:
      count > 1 &&
      plural(count, 'due time') +
        (quietSince ? `, all quiet since ${formatExact(quietSince)}` : ''),
    Started: startedAt !== null && formatExact(startedAt) + late,
    Runner: run.runner && RUNNERS[run.runner],
    Task: describeVersion(run),
    'As of': run.replay && formatExact(run.replay.at),
    Harness: report.harness?.name,
    Model: report.demo ? 'The scripted demo' : report.model?.model,
    Effort: run.plan?.effort,
    Tokens: usage.inputTokens > 0 && tokens + (usage.estimated ? ' (estimated)' : ''),
    'Cached input': describeCache(usage),
    Cost: usage.costUsd !== undefined && estimateMark(usage) + formatMoney(usage.costUsd),
    Webhook: run.webhook && describeWebhook(run.webhook),
    Channels: outgoing.value
      .filter((row) => !isPostOfResult(row))
      .map((row) => describeOutgoing(row, queueOf(row.channelId)))
      .join(' '),
  }
})
</script>

<template>
  <FactList :facts="facts" />
</template>
