import type { Run, Task } from '../records'
import { isOpen } from '../store/tables'
import type { Transaction } from '../store/transact'
import { NO_USAGE } from './spend'

export function newRun(
  given: Pick<Run, 'id' | 'trigger' | 'title'> & Partial<Run>,
  now: number,
): Run {
  return {
    rehearsal: false,
    taskId: null,
    sessionId: null,
    messageId: null,
    status: 'queued',
    count: 1,
    dueAt: now,
    createdAt: now,
    startedAt: null,
    finishedAt: null,
    runner: null,
    plan: null,
    readyAt: now,
    backoffMs: 0,
    leaseId: null,
    waiting: null,
    retries: [],
    crashes: 0,
    runningMs: 0,
    reply: '',
    error: null,
    flags: [],
    notes: [],
    usage: NO_USAGE,
    previousRunId: null,
    unread: false,
    ...given,
  }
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

/** Every change of status goes through here, so that a task's runs take turns. */
export async function putRun(tx: Transaction, run: Run, now: number): Promise<void> {
  tx.put('runs', run)
  const progress = run.taskId !== null && !run.rehearsal && (await tx.get('progress', run.taskId))
  if (!progress) return

  const ids = new Set([...progress.open.map(({ runId }) => runId), run.id])
  const rows = await Promise.all([...ids].map((id) => tx.get('runs', id)))
  const open = rows.filter((row): row is Run => row !== undefined && isOpen(row.status))
  tx.put('progress', { ...progress, open: open.map(({ id, status }) => ({ runId: id, status })) })

  const next = nextInLine(open)
  for (const other of open) {
    if (other.status !== 'queued' || (other === next) === (other.readyAt !== null)) continue
    tx.put('runs', { ...other, readyAt: other === next ? now : null, backoffMs: 0 })
  }
}

function nextInLine(open: Run[]): Run | undefined {
  if (open.some(({ status }) => status === 'running')) return undefined
  return open.find(({ trigger, status }) => trigger === 'manual' && status === 'queued') ?? open[0]
}
