import type { Progress, Run, Task } from '../records'
import { newTaskRun, putRun } from '../runs/queue'
import type { Transaction } from '../store/transact'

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
  const open = (await tx.get('progress', task.id))?.open.length ?? 0
  const room = open === 0 ? Infinity : task.overlap === 'queue' ? 2 - open : 0
  for (const [index, occurrence] of occurrences.entries()) {
    // After the clock has moved back, a due time can come round a second time.
    if (await tx.get('runs', occurrence.id)) continue
    if (index < room) await putRun(tx, newTaskRun(task, occurrence, now), now)
    else await skip(tx, task, occurrence, 'An earlier run had not finished.', now)
  }
}

/** Skips in a row with one reason share a row, or a stuck 1 s task would flood the history. */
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
  const skipped = { status: 'skipped', readyAt: null, finishedAt: now, error: { message } } as const
  const run = newTaskRun(task, { ...occurrence, ...skipped }, now)
  tx.put('runs', run)
  tx.put('progress', withRecent(progress, run))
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
