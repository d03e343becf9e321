import { isEventSchedule, type Progress, type Task } from '@core/schema'
import { HOUR_MS } from '@core/util/clock'

export interface TaskEntry {
  task: Task
  progress: Progress | undefined
}

const GROUPS = ['Needs attention', 'Today', 'Later', 'On events or by hand', 'Off'] as const
type Group = (typeof GROUPS)[number]

/** Headings and tasks are one flat list, so that it can be drawn a screenful at a time. */
export type ListItem = { heading: Group; count: number } | TaskEntry

function needsAttention({ task, progress }: TaskEntry): boolean {
  if (!progress) return false
  if (progress.trouble || (progress.pausedByFailures && task.enabled)) return true
  if (progress.open.length > 0) return progress.open.some((run) => run.status === 'waiting')
  if (!task.enabled) return false
  const last = progress.recent.findLast((run) => run.status !== 'skipped')
  return last?.status === 'failed' || last?.flagged === true
}

function groupOf(entry: TaskEntry, tomorrowAt: number): Group {
  const { task, progress } = entry
  if (needsAttention(entry)) return 'Needs attention'
  const isOff = !task.enabled || progress?.finished
  // It stays in one group while events come, or its row would jump with each.
  if (!isOff && (isEventSchedule(task.schedule) || task.schedule.kind === 'manual'))
    return 'On events or by hand'
  if (progress?.open.length) return 'Today'
  if (isOff) return 'Off'
  return (progress?.nextDueAt ?? Infinity) < tomorrowAt ? 'Today' : 'Later'
}

/** A repeating task keeps its place as its cursor moves, so that rows stay under the pointer. */
function rankOf({ task, progress }: TaskEntry): number {
  const { schedule } = task
  const isFrequent = schedule.kind === 'every' && schedule.everyMs < HOUR_MS
  return isFrequent ? 0 : (progress?.nextDueAt ?? Number.MAX_SAFE_INTEGER)
}

export function groupTasks(entries: TaskEntry[], tomorrowAt: number): ListItem[] {
  const groups = new Map<Group, TaskEntry[]>(GROUPS.map((group) => [group, []]))
  for (const entry of entries) groups.get(groupOf(entry, tomorrowAt))?.push(entry)
  return [...groups].flatMap(([heading, members]): ListItem[] => {
    if (members.length === 0) return []
    members.sort((a, b) => rankOf(a) - rankOf(b) || b.task.createdAt - a.task.createdAt)
    return [{ heading, count: members.length }, ...members]
  })
}
