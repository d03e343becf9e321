// A backup knows nothing of what happened after it. These steps keep that from happening again.
import { raiseAlert } from '../delivery/alerts'
import { queueLegacyPosts } from '../delivery/channels/legacy-posts'
import { tokensOf } from '../llm/usage'
import { cancelOpenRun } from '../runs/finish'
import { putRun } from '../runs/queue'
import type { Progress, Run, Table, Tables, Task } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list, read, transact, type Transaction } from '../store/transact'
import { withCursor } from '../tasks/triggers'
import { skipOverdue } from '../tasks/triggers/schedule'
import { MINUTE_MS } from '../util/clock'
import { plural } from '../util/format'
import { quoteNames } from '../util/text'
import { MAYBE_SENT, settleChannels } from './restore-channels'

const NAMES_SHOWN = 5
const SKIPPED = 'It was due before a backup was restored, and may have run then.'
const CANCELLED =
  'It was unfinished in the backup that was restored, and may have gone on afterwards. ' +
  'Check what it did before you retry it.'

/** Reads the profile that is being replaced. Finds nothing if that is lost or damaged. */
type Replaced = <T extends Table>(table: T, id: string) => Promise<Tables[T] | undefined>

/**
 * Settles the work that a backup still has ahead of it. Work stays only where the replaced profile
 * shows that it has not been touched. Returns what was done, in sentences for the user.
 */
export function settleRestored(
  restored: Store,
  replacedStore: Store | undefined,
  now: number,
): Promise<string[]> {
  const replaced: Replaced = async (table, id) => replacedStore && read(replacedStore, table, id)
  return transact(restored, async (tx) => {
    // Leases have no runner, and notices were shown when they were new.
    for (const table of ['leases', 'notices'] as const)
      for (const { id } of await tx.scan(queries.all(table))) tx.delete(table, id)

    // First, because the steps after it queue messages of their own.
    const messages = await settleChannels(tx, replacedStore, now)
    const unsent = messages + (await settleLegacyPosts(tx, replaced))
    await queueLegacyPosts(tx, now)
    const cancelled = await settleRuns(tx, replaced, now)
    if (replacedStore) await carryQueuedEvents(tx, replacedStore, now)
    const skipped = await settleTasks(tx, replaced, now)
    const timers = await settleTimers(tx, replaced, now)
    const notes = [
      skipped.length > 0 &&
        `Due times since the backup were skipped, not run again: ${namesOf(skipped)}.`,
      cancelled > 0 && `Cancelled ${plural(cancelled, 'run')} that the backup had as unfinished.`,
      timers > 0 && `Skipped ${plural(timers, 'reminder')} that came due since the backup.`,
      unsent > 0 && `Dropped ${plural(unsent, 'message')} that may have been sent already.`,
    ].filter((note) => note !== false)
    if (notes.length > 0)
      await raiseAlert(tx, { title: 'A backup was restored', body: notes.join(' ') }, now)
    return notes
  })
}

/** Money that was spent stays spent, so that the day's budgets still hold. */
export async function carrySpend(restored: Store, replaced: Store, fromDay: string): Promise<void> {
  const rows = await list(replaced, queries.spendByDay({ from: fromDay }))
  await transact(restored, async (tx) => {
    for (const row of rows) {
      const own = await tx.get('spend', row.id)
      if (!own || tokensOf(own) < tokensOf(row)) tx.put('spend', row)
    }
  })
}

function namesOf(tasks: Task[]): string {
  const more = tasks.length - NAMES_SHOWN
  return quoteNames(tasks.slice(0, NAMES_SHOWN)) + (more > 0 ? ` and ${more} more` : '')
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

/** A cancelled run performs no approved or intended step, and starts no task that follows it. */
async function settleRuns(tx: Transaction, replaced: Replaced, now: number): Promise<number> {
  const touched: Run[] = []
  for (const run of await tx.scan(queries.openRuns())) {
    if (run.status === 'running' || !isSame(run, await replaced('runs', run.id))) touched.push(run)
  }
  for (const { id } of touched) await cancelOpenRun(tx, id, CANCELLED, now)
  return touched.length
}

/** Their senders were told that these would run, and the backup does not know of them. */
async function carryQueuedEvents(tx: Transaction, replaced: Store, now: number): Promise<void> {
  for (const { id: taskId } of await list(replaced, queries.tasksWithEvents())) {
    if (!(await tx.get('tasks', taskId))) continue
    for (const { runId } of (await read(replaced, 'progress', taskId))?.open ?? []) {
      const run = await read(replaced, 'runs', runId)
      const event = await read(replaced, 'events', runId)
      if (!event || run?.startedAt !== null || (await tx.get('runs', runId))) continue
      tx.put('events', event)
      await putRun(tx, run, now)
    }
  }
}

/** Returns the tasks that had due times skipped. */
async function settleTasks(tx: Transaction, replaced: Replaced, now: number): Promise<Task[]> {
  const skipped: Task[] = []
  for (const task of await tx.scan(queries.all('tasks'))) {
    const later = await replaced('progress', task.id)
    const isUnedited = isSame(task, await replaced('tasks', task.id))
    // A runner may have moved its cursor in the moments since `now` was read.
    const latest = Math.max(now, Math.min(later?.cursorSetAt ?? 0, now + MINUTE_MS))
    // Times from the replaced cursor on have not run, so they are left to the catch-up policy.
    const until = Math.min(latest, ((isUnedited ? later?.nextDueAt : null) ?? Infinity) - 1)

    if (((await tx.get('progress', task.id))?.nextDueAt ?? Infinity) <= until) {
      await skipOverdue(tx, task, SKIPPED, until)
      const progress = await tx.get('progress', task.id)
      if (progress) tx.put('progress', withCursor(task, progress, until))
      skipped.push(task)
    }
    if (later && isUnedited) await followProgress(tx, task, later, now)
    if (task.watch) await settleWatch(tx, replaced, task.id, isUnedited && !!later?.finished)
  }
  return skipped
}

/** Takes over what keeps a task from alerting, or from running after a wrong clock, a second time. */
async function followProgress(
  tx: Transaction,
  task: Task,
  later: Progress,
  now: number,
): Promise<void> {
  const own = await tx.get('progress', task.id)
  const { lastHealthyAt, silence, reachedAt } = later
  if (!own || (!silence && reachedAt === undefined)) return
  const progress = { ...own, lastHealthyAt, silence, reachedAt }
  // Otherwise the scheduler would move the cursor back itself, and forget how far it had come.
  const isClockBehind = reachedAt !== undefined && own.cursorSetAt > now
  tx.put('progress', isClockBehind ? withCursor(task, progress, now) : progress)
}

/** A watch must not report a change, and act on it, a second time. */
async function settleWatch(
  tx: Transaction,
  replaced: Replaced,
  id: string,
  hasFinished: boolean,
): Promise<void> {
  const { watched, watchedSource, watchedActions, unfinished, numbers } =
    (await replaced('carryover', id)) ?? {}
  const later = { watched, watchedSource, watchedActions, unfinished, numbers }
  if (watched !== undefined)
    tx.put('carryover', { ...(await tx.get('carryover', id)), id, ...later })
  const progress = hasFinished && (await tx.get('progress', id))
  if (progress) tx.put('progress', { ...progress, finished: true, nextDueAt: null })
}

async function settleTimers(tx: Transaction, replaced: Replaced, now: number): Promise<number> {
  let skipped = 0
  for (const timer of await tx.scan(queries.timersByDueTime({ to: now }))) {
    const later = await replaced('timers', timer.id)
    if (later?.dueAt === timer.dueAt) continue
    skipped++
    const { dueAt, everyMs } = timer
    if (everyMs === null) tx.delete('timers', timer.id)
    else {
      const next = later?.dueAt ?? dueAt + (Math.floor((now - dueAt) / everyMs) + 1) * everyMs
      tx.put('timers', { ...timer, dueAt: next, setAt: now })
    }
  }
  return skipped
}

/** Earlier releases kept a pending webhook post on its run or its task. */
async function settleLegacyPosts(tx: Transaction, replaced: Replaced): Promise<number> {
  let dropped = 0
  for (const { id } of await tx.scan(queries.runsWithPendingWebhook())) {
    const run = await tx.get('runs', id)
    if (run?.webhook?.state !== 'pending') continue
    const later = await replaced('runs', run.id)
    if (later?.webhook && later.finishedAt === run.finishedAt) {
      tx.put('runs', { ...run, webhook: later.webhook })
    } else {
      tx.put('runs', { ...run, webhook: { ...run.webhook, state: 'failed', error: MAYBE_SENT } })
      dropped++
    }
  }
  for (const { id } of await tx.scan(queries.progressWithPendingAlertPost())) {
    const progress = await tx.get('progress', id)
    const later = await replaced('progress', id)
    if (progress) tx.put('progress', { ...progress, alertPost: later?.alertPost })
    if (!later) dropped++
  }
  return dropped
}
