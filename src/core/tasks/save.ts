import { requireChannel } from '../delivery/channels/manage'
import { dropQueue } from '../delivery/channels/queue'
import { namedChannels } from '../policy/access'
import { cancelOpenRun } from '../runs/finish'
import { updateQueue } from '../runs/queue'
import { webhookIdOf, type Task } from '../schema'
import { mergeOrRefuse } from '../store/merge-edit'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import {
  list,
  read,
  requireTask,
  transact,
  type AppContext,
  type Transaction,
} from '../store/transact'
import { BY_USER, dropVersions, withVersion } from '../store/versions'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { MAX_TASKS } from '../util/limits'
import { draftProblems, nameOf, sameTiming, type TaskDraft } from './draft'
import { isEnabled, newProgress } from './progress'
import { withSilence } from './silence'
import { ALL_TRIGGERS, triggerOf, withCursor } from './triggers'
import { skipOverdue } from './triggers/schedule'

/** With `base`, the task as it was when the edit began, only what was changed is saved. */
export function saveTask(
  { store, clock }: AppContext,
  draft: TaskDraft,
  base?: TaskDraft,
): Promise<Task> {
  return transact(store, async (tx) => {
    const current = base && (await requireTask(tx, draft.id ?? ''))
    const merged = base && current ? mergeOrRefuse('This task', base, draft, current) : draft
    return putTask(tx, merged, clock.now())
  })
}

/** Creates a task, or edits the one with the draft's id. */
export async function putTask(
  tx: Transaction,
  draft: TaskDraft,
  now: number,
  by = BY_USER,
): Promise<Task> {
  const saved = draft.id === undefined ? undefined : await tx.get('tasks', draft.id)
  const [problem] = draftProblems(draft, now, saved)
  if (problem) throw problem
  const name = nameOf(draft) || ((await tx.get('harnesses', draft.harnessId ?? ''))?.name ?? '')
  const edited: Task = {
    ...draft,
    id: draft.id ?? newId(),
    name: name === saved?.name ? name : await unusedName(tx, name, draft),
    anchorAt: saved?.anchorAt ?? now,
    createdAt: saved?.createdAt ?? now,
    updatedAt: now,
  }
  await checkReferences(tx, edited, saved)
  const task = await withVersion(tx, 'tasks', edited, by, now)
  if (!saved) await countTasks(tx, 1)
  if (!saved || saved.enabled !== task.enabled || !sameTiming(saved, task))
    return restart(tx, task, saved, now)
  tx.put('tasks', task)
  const progress = saved.alertAfterMs !== task.alertAfterMs && (await tx.get('progress', task.id))
  if (progress) tx.put('progress', withSilence(task, progress, now))
  return task
}

/** Commands and task files find a task by its name. One that was made from the prompt is numbered. */
async function unusedName(tx: Transaction, wanted: string, draft: TaskDraft): Promise<string> {
  for (let number = 1; ; number++) {
    // Counting on through a thousand twins would take a thousand scans.
    const suffix = number < 10 ? number : newId().slice(0, 4)
    const name = number === 1 ? wanted : `${wanted} ${suffix}`
    const named = await tx.scan(queries.tasksNamed(name, { limit: 2 }))
    if (named.every(({ id }) => id === draft.id)) return name
    if (draft.name.trim())
      throw new InputError(`A task named "${name}" exists already. Pick another name.`, 'name')
  }
}

export function setTaskEnabled(
  { store, clock }: AppContext,
  id: string,
  enabled: boolean,
): Promise<Task> {
  return transact(store, (tx) => switchTask(tx, id, enabled, clock.now()))
}

export async function switchTask(
  tx: Transaction,
  id: string,
  enabled: boolean,
  now: number,
): Promise<Task> {
  const saved = await requireTask(tx, id)
  if (enabled ? isEnabled(saved, await tx.get('progress', id)) : !saved.enabled) return saved
  const task = await restart(tx, { ...saved, enabled, updatedAt: now }, saved, now)
  if (enabled && (await tx.get('progress', id))?.finished)
    throw new InputError(`"${task.name}" has no time left to run. Edit it to give it a new one.`)
  return task
}

export function deleteTask({ store, clock }: AppContext, id: string): Promise<Task> {
  return transact(store, (tx) => removeTask(tx, id, clock.now()))
}

/** Cancels its unfinished runs. Its past runs and sessions stay, but none as an example. */
async function removeTask(tx: Transaction, id: string, now: number): Promise<Task> {
  const task = await requireTask(tx, id)
  for (const trigger of ALL_TRIGGERS) await trigger.checkDelete?.(tx, task)
  for (const { runId } of (await tx.get('progress', id))?.open ?? [])
    await cancelOpenRun(tx, runId, 'The task was deleted.', now)
  for (const table of ['tasks', 'progress', 'carryover'] as const) tx.delete(table, id)
  for (const timer of await tx.scan(queries.all('timers')))
    if (timer.taskId === id) tx.delete('timers', timer.id)
  await dropVersions(tx, id)
  for (const example of await tx.scan(queries.examplesOf(id))) {
    const run = await tx.get('runs', example.id)
    if (run) tx.put('runs', { ...run, example: undefined })
  }
  await dropQueue(tx, webhookIdOf(id), 'The task was deleted.', now)
  await countTasks(tx, -1)
  return task
}

export async function findTask(store: Store, idOrName: string): Promise<Task> {
  const byId = await read(store, 'tasks', idOrName)
  if (byId) return byId
  const named = await list(store, queries.tasksNamed(idOrName.trim(), { limit: 5 }))
  const [task] = named
  if (!task) throw new InputError(`No task has the name or id "${idOrName}".`)
  if (named.length === 1) return task
  const ids = named.map(({ id }) => id).join(', ')
  throw new InputError(`Several tasks are named "${idOrName}". Use an id: ${ids}.`)
}

/** Starts the schedule again. The cursor moves in the same commit, so the old one cannot fire. */
async function restart(
  tx: Transaction,
  edited: Task,
  saved: Task | undefined,
  now: number,
): Promise<Task> {
  const task = { ...edited, anchorAt: now }
  const reason = task.enabled ? 'The schedule was changed first.' : 'The task was turned off first.'
  if (saved) await skipOverdue(tx, saved, reason, now)
  for (const { runId } of task.enabled ? [] : ((await tx.get('progress', task.id))?.open ?? [])) {
    const run = await tx.get('runs', runId)
    if (run?.status === 'queued' && run.trigger !== 'manual')
      await cancelOpenRun(tx, runId, reason, now)
  }
  const { silence, reachedAt, trouble, ...progress } =
    (await tx.get('progress', task.id)) ?? newProgress(task.id)
  const fresh = { ...progress, finished: false, pausedByFailures: false, failuresInARow: 0 }
  tx.put('tasks', task)
  tx.put('progress', withCursor(task, fresh, now))
  if (progress.pausedByFailures) await updateQueue(tx, task.id, now)
  return task
}

async function checkReferences(
  tx: Transaction,
  task: Task,
  saved: Task | undefined,
): Promise<void> {
  if (task.harnessId !== null && !(await tx.get('harnesses', task.harnessId)))
    throw new InputError('That harness no longer exists.', 'harness')

  const sessionOf = (of: Task | undefined): string | undefined =>
    of?.delivery.kind === 'existing' ? of.delivery.sessionId : undefined
  const sessionId = sessionOf(task)
  if (
    sessionId !== undefined &&
    sessionId !== sessionOf(saved) &&
    !(await tx.get('sessions', sessionId))
  )
    throw new InputError(`No session has the id "${sessionId}".`, 'session')

  for (const id of namedChannels(task)) if (!saved?.send?.includes(id)) await requireChannel(tx, id)

  await triggerOf(task).checkSave?.(tx, task)
}

/** The count is a row, because a scan would not stop two writers from both passing the limit. */
export async function countTasks(tx: Transaction, change: number): Promise<void> {
  const count = Math.max(0, ((await tx.get('counters', 'tasks'))?.count ?? 0) + change)
  if (change > 0 && count > MAX_TASKS)
    throw new InputError(`The limit is ${MAX_TASKS.toLocaleString('en')} tasks. Delete one first.`)
  tx.put('counters', { id: 'tasks', count })
}
