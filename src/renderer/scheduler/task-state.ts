import { computed, type ComputedRef } from 'vue'
import { describeOutgoing } from '@core/delivery/channels/status'
import type { Progress, Task } from '@core/schema'
import { queries } from '@core/store/queries'
import { isPaused } from '@core/store/settings'
import { describeTiming } from '@core/tasks/triggers'
import { taskStatus } from '@core/tasks/view'
import { formatElapsed, formatRelative } from '@core/util/format'
import { useData } from '../state/data'
import { useLiveScan } from '../state/live-query'
import { useNow } from '../state/now'
import { STATUSES, type Status } from '../ui/status'

interface TaskState {
  summary: string
  status: Status
  /** Of its unfinished run: `Running · 0:14` */
  activity: string | undefined
  /** `Mon 09:00`, or why nothing is coming. */
  next: string
  /** `Failed 12 min ago` */
  last: string | undefined
  /** Why its last result did not reach a channel, once Zod has given up. */
  undelivered: string | undefined
}

/** A task in words, kept up to date. */
export function useTaskState(source: () => Task): ComputedRef<TaskState> {
  const data = useData()
  const now = useNow()

  const summary = computed(() => {
    const { schedule } = source()
    const taskName =
      schedule.kind === 'after' ? data.taskById.get(schedule.taskId)?.name : undefined
    return describeTiming(source(), { taskName })
  })

  const sent = useLiveScan(() => {
    const lastRun = data.progress.get(source().id)?.lastRun
    return lastRun?.status === 'done' ? queries.outgoingOfRun(lastRun.runId) : null
  })
  const undelivered = computed(() => {
    const failed = sent.value.find(({ state }) => state === 'failed')
    return failed && describeOutgoing(failed, undefined)
  })

  function activityOf({ runId, status }: Progress['open'][number]): string {
    if (status === 'waiting') return 'Waiting for you'
    const { startedAt, readyAt, backoffMs } = data.openRuns.find((run) => run.id === runId) ?? {}
    if (status === 'queued' && backoffMs && readyAt && readyAt > now.value)
      return `Trying again ${formatRelative(readyAt, now.value)}`
    if (status !== 'running' || !startedAt) return STATUSES[status].word
    return `Running · ${formatElapsed(now.value - startedAt)}`
  }

  function nextOf(task: Task, progress: Progress | undefined): string {
    if (progress?.finished) return 'Finished'
    if (!task.enabled) return 'Off'
    if (progress?.pausedByFailures) return 'Paused by failures'
    const dueAt = progress?.nextDueAt
    if (!dueAt) return ''
    if (isPaused(data.settings, Math.max(dueAt, now.value))) return 'Paused'
    return dueAt <= now.value ? 'Due now' : formatRelative(dueAt, now.value)
  }

  return computed(() => {
    const task = source()
    const progress = data.progress.get(task.id)
    const lastRun = progress?.lastRun
    const isFlagged = progress?.recent.some((run) => run.runId === lastRun?.runId && run.flagged)
    const status = taskStatus(progress)
    const shown = (status: Status): Status => (status === 'done' && isFlagged ? 'flagged' : status)
    // The shown time moves once a second, so a run that has just ended can be ahead of it.
    const ago =
      lastRun && formatRelative(Math.min(lastRun.endedAt ?? lastRun.at, now.value), now.value)
    return {
      summary: summary.value,
      status: status === 'done' && undelivered.value ? 'flagged' : shown(status),
      undelivered: undelivered.value,
      activity: progress?.open[0] && activityOf(progress.open[0]),
      next: nextOf(task, progress),
      last: lastRun ? `${STATUSES[shown(lastRun.status)].word} ${ago}` : undefined,
    }
  })
}
