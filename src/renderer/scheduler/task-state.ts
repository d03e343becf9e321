import type { Task } from '@core/records'
import { describeTiming } from '@core/schedule/describe'
import { taskStatus } from '@core/tasks/view'
import { computed, type ComputedRef } from 'vue'
import { useData } from '../state/data'
import { useNow } from '../state/now'
import { formatElapsed, formatRelative } from '@core/format'
import { STATUSES, type Status } from '../ui/status'

interface TaskState {
  summary: string
  status: Status
  /** What it is doing now, or when it will: `Running · 0:14`, `Mon 09:00`, `Off`. */
  outlook: string
  /** `Failed 12 min ago` */
  last: string | undefined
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

  function outlookOf(task: Task): string {
    const progress = data.progress.get(task.id)
    const open = progress?.open[0]
    if (open?.status === 'waiting') return 'Waiting for you'
    if (open) {
      const startedAt = data.openRuns.find((run) => run.id === open.runId)?.startedAt
      const isTimed = open.status === 'running' && startedAt
      return isTimed
        ? `Running · ${formatElapsed(now.value - startedAt)}`
        : STATUSES[open.status].word
    }
    if (progress?.finished) return 'Finished'
    if (!task.enabled) return 'Off'
    if (progress?.pausedByFailures) return 'Paused by failures'
    if (!progress?.nextDueAt) return ''
    if ((data.settings.pausedUntil ?? 0) > Math.max(progress.nextDueAt, now.value)) return 'Paused'
    return progress.nextDueAt <= now.value
      ? 'Due now'
      : formatRelative(progress.nextDueAt, now.value)
  }

  return computed(() => {
    const task = source()
    const progress = data.progress.get(task.id)
    const lastRun = progress?.lastRun
    const isFlagged = progress?.recent.some((run) => run.runId === lastRun?.runId && run.flagged)
    const shown = (status: Status): Status => (status === 'done' && isFlagged ? 'flagged' : status)
    // The shown time moves once a second, so a run that has just ended can be ahead of it.
    const ago = lastRun && formatRelative(Math.min(lastRun.at, now.value), now.value)
    return {
      summary: summary.value,
      status: shown(taskStatus(progress)),
      outlook: outlookOf(task),
      last: lastRun ? `${STATUSES[shown(lastRun.status)].word} ${ago}` : undefined,
    }
  })
}
