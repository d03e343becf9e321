import type { Task } from '@core/schema'
import type { Store } from '@core/store/port'
import { read } from '@core/store/transact'
import { taskView, type TaskView } from '@core/tasks/view'
import { formatRelative } from '@core/util/format'
import type { Result } from '../action'
import { facts, statusCell, table, type Cell } from './table'
import { inline, iso } from './text'

export async function viewOf(store: Store, task: Task): Promise<TaskView> {
  const { schedule } = task
  const before = schedule.kind === 'after' && (await read(store, 'tasks', schedule.taskId))
  return taskView(task, await read(store, 'progress', task.id), before ? before.name : undefined)
}

export function taskJson(view: TaskView): object {
  return { ...view, nextRunAt: iso(view.nextRunAt), lastRunAt: iso(view.lastRunAt) }
}

const when = (at: number | null): string => (at === null ? '' : formatRelative(at, Date.now()))
const nextOf = (view: TaskView): Cell =>
  view.enabled ? when(view.nextRunAt) : { text: 'off', colour: 'dim' }

export function taskTable(views: TaskView[]): string {
  return table(
    ['id', 'name', 'schedule', 'next', 'status', 'last result'],
    views.map((view) => [
      view.id,
      view.name,
      view.summary,
      nextOf(view),
      statusCell(view.status),
      view.trouble ? `Not listening. ${view.trouble}` : (view.lastResult ?? ''),
    ]),
    'No tasks yet. Add one with `zod task add`, or see `zod starter list`.',
  )
}

export function taskFacts(view: TaskView): string {
  return facts({
    Id: view.id,
    Schedule: view.summary,
    'Next run': nextOf(view),
    Status: view.status !== 'idle' && statusCell(view.status),
    'Not listening': view.trouble,
    'Last run': when(view.lastRunAt),
    'Last result': view.lastResult,
  })
}

/** What a command prints after it has changed a task. */
export async function taskResult(store: Store, task: Task, verb: string): Promise<Result> {
  const view = await viewOf(store, task)
  return { json: taskJson(view), text: () => `${verb} "${inline(task.name)}".\n${taskFacts(view)}` }
}
