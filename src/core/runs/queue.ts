import { defaultsOf, isOpen, RunSchema, type Progress, type Run, type Task } from '../schema'
import type { Transaction } from '../store/transact'

export function newRun(
  given: Pick<Run, 'id' | 'trigger' | 'title'> & Partial<Run>,
  now: number,
): Run {
  const times = { dueAt: now, createdAt: now, readyAt: now }
  return { ...defaultsOf(RunSchema), status: 'queued', ...times, ...given }
}

export function newTaskRun(
  task: Task,
  given: Pick<Run, 'id' | 'trigger'> & Partial<Run>,
  now: number,
): Run {
  return newRun({ taskId: task.id, title: task.name, ...given }, now)
}

export function requeued(run: Run, now: number, backoffMs = 0): Run {
  return {
    ...run,
    status: 'queued',
    readyAt: now + backoffMs,
    backoffMs,
    leaseId: null,
    waiting: null,
  }
}

/** Every change of status goes through here, so that only one run of a task is ready at a time. */
export async function putRun(tx: Transaction, run: Run, now: number): Promise<void> {
  tx.put('runs', run)
  if (run.taskId !== null && !run.rehearsal) await updateQueue(tx, run.taskId, now, run.id)
}

/** Lists a task's open runs in its progress, and makes the next one ready. */
export async function updateQueue(
  tx: Transaction,
  taskId: string,
  now: number,
  ...added: string[]
): Promise<void> {
  const progress = await tx.get('progress', taskId)
  if (!progress) return

  const ids = new Set([...progress.open.map(({ runId }) => runId), ...added])
  const rows = await Promise.all([...ids].map((id) => tx.get('runs', id)))
  const open = rows.filter((row): row is Run => row !== undefined && isOpen(row.status))
  tx.put('progress', { ...progress, open: open.map(({ id, status }) => ({ runId: id, status })) })

  // Events wait while failures have paused the task, and run once it is turned on again.
  const isHeld = ({ trigger, startedAt }: Run): boolean =>
    progress.pausedByFailures && trigger === 'event' && startedAt === null
  const next = nextToRun(open.filter((run) => !isHeld(run)))
  for (const other of open) {
    if (other.status !== 'queued' || (other === next) === (other.readyAt !== null)) continue
    tx.put('runs', { ...other, readyAt: other === next ? now : null, backoffMs: 0 })
  }
}

function nextToRun(open: Run[]): Run | undefined {
  if (open.some(({ status }) => status === 'running')) return undefined
  return open.find(({ trigger, status }) => trigger === 'manual' && status === 'queued') ?? open[0]
}

const RECENT_RUNS = 20

/** One or more due times that become one row. */
export type Occurrence = Pick<Run, 'id' | 'trigger' | 'dueAt' | 'count' | 'input'>

/** Queues the occurrences, or skips those that the task's overlap policy has no room for. */
export async function enqueue(
  tx: Transaction,
  task: Task,
  occurrences: Occurrence[],
  now: number,
): Promise<void> {
  const progress = await tx.get('progress', task.id)
  const open = progress?.open.length ?? 0
  const wasMerged = ({ trigger, dueAt }: Occurrence): boolean =>
    trigger === 'schedule' &&
    !!progress?.recent.some(({ span }) => span && dueAt >= span.from && dueAt <= span.to)
  const room = open === 0 ? Infinity : task.overlap === 'queue' ? 2 - open : 0
  for (const [index, occurrence] of occurrences.entries()) {
    // After the clock has moved back, a due time can come round a second time.
    if (wasMerged(occurrence) || (await tx.get('runs', occurrence.id))) continue
    if (index < room) await putRun(tx, newTaskRun(task, occurrence, now), now)
    else await skip(tx, task, occurrence, 'An earlier run had not finished.', now)
  }
}

/**
 * Consecutive skips with the same reason share a row, or a stuck 1 s task would flood the history.
 */
export async function skip(
  tx: Transaction,
  task: Task,
  occurrence: Occurrence,
  message: string,
  now: number,
): Promise<void> {
  const progress = await tx.get('progress', task.id)
  if (!progress) return
  const latest = progress.recent.at(-1)
  const earlier = latest?.status === 'skipped' ? await tx.get('runs', latest.runId) : undefined
  if (earlier?.error?.message === message) {
    tx.put('runs', { ...earlier, count: earlier.count + occurrence.count, finishedAt: now })
    return
  }
  if (await tx.get('runs', occurrence.id)) return
  await recordSkipped(tx, newTaskRun(task, occurrence, now), message, now)
}

/** Skips a task's runs that have not started, except events and what the user asked for. */
export async function skipQueued(
  tx: Transaction,
  taskId: string,
  message: string,
  now: number,
): Promise<void> {
  for (const { runId } of (await tx.get('progress', taskId))?.open ?? []) {
    const run = await tx.get('runs', runId)
    if (run?.startedAt === null && run.trigger !== 'manual' && run.trigger !== 'event')
      await recordSkipped(tx, run, message, now)
  }
  await updateQueue(tx, taskId, now)
}

export async function recordSkipped(
  tx: Transaction,
  run: Run,
  message: string,
  now: number,
): Promise<void> {
  const ended = { status: 'skipped', readyAt: null, finishedAt: now, error: { message } } as const
  const skipped = { ...run, ...ended }
  tx.put('runs', skipped)
  const progress = await tx.get('progress', run.taskId ?? '')
  if (progress) tx.put('progress', withRecent(progress, skipped))
}

export function withRecent(progress: Progress, run: Run): Progress {
  const entry = {
    runId: run.id,
    status: run.status,
    at: run.startedAt ?? run.dueAt,
    ...(run.flags.length > 0 && { flagged: true }),
  }
  const others = progress.recent.filter(({ runId }) => runId !== run.id)
  return { ...progress, recent: [...others, entry].slice(-RECENT_RUNS) }
}
