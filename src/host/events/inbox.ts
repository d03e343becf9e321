// Events on their way to becoming runs. A row outlives its payload, so that its key is remembered.
import { createHash } from 'node:crypto'
import type { Database } from 'better-sqlite3'
import { EVENTS_SHOWN } from '@core/actions/events'
import type { InboxEntry, InboxView } from '@core/api/events'
import type { NewEvent, Task } from '@core/schema'
import type { Arrival } from '@core/tasks/triggers/events'
import { DAY_MS, MINUTE_MS, SECOND_MS } from '@core/util/clock'
import { DEFAULT_EVENTS_PER_MINUTE, DEFAULT_QUEUED_EVENTS } from '@core/util/limits'
import { inTransaction, sql } from '../sqlite/statements'
import { getRow } from '../sqlite/store'
import type { CursorChanges } from './listener'
import { writeCursors } from './listener-state'

const KEEP_KEYS_MS = 30 * DAY_MS
const MAX_WAITING_BYTES = 250_000_000
/** Payloads for one commit of the store, unless a single one is larger. */
const BATCH_BYTES = 2_000_000
const FULL_RETRY_MS = 5 * SECOND_MS

export interface Offer {
  task: Task
  event: NewEvent
  /** Why it is recorded and not run. */
  skip?: string
  /** For the listener that has the task's id. */
  cursors?: CursorChanges
}

export type Admission =
  | { status: 'accepted' | 'duplicate'; runId: string }
  | { status: 'over-limit'; reason: string; retryMs: number }

export const runIdOf = (taskId: string, key: string): string =>
  `${taskId}-${createHash('sha256').update(key).digest('hex').slice(0, 16)}`

/** On disk when it returns. Over a limit it writes nothing, and moves no cursor. */
export function admit(db: Database, { task, event, skip, cursors }: Offer, now: number): Admission {
  const runId = runIdOf(task.id, event.key)
  return inTransaction(db, () => {
    const isKnown =
      sql(db, 'SELECT 1 FROM inbox WHERE run = ?').get(runId) ?? getRow(db, 'runs', runId)
    const refusal = !isKnown && overLimit(db, task, now)
    if (refusal) return { status: 'over-limit', ...refusal }
    if (cursors) writeCursors(db, task.id, cursors)
    if (isKnown) return { status: 'duplicate', runId }

    const payload = JSON.stringify({ event: { ...event, id: runId }, skip } satisfies Arrival)
    const { lastInsertRowid } = sql(db, 'INSERT INTO inbox (task, run, at) VALUES (?, ?, ?)').run(
      task.id,
      runId,
      now,
    )
    sql(db, 'INSERT INTO waiting VALUES (?, ?, ?, ?, ?)').run(
      lastInsertRowid,
      task.id,
      Buffer.byteLength(payload),
      event.summary,
      payload,
    )
    sql(
      db,
      'DELETE FROM inbox WHERE task = ? AND at < ? AND n NOT IN (SELECT n FROM waiting WHERE task = ?)',
    ).run(task.id, forgetBefore(db, task.id, now), task.id)
    return { status: 'accepted', runId }
  })
}

/** Goes by the event before this one too, so that one jump of the clock forgets no key. */
function forgetBefore(db: Database, taskId: string, now: number): number {
  const previous = sql<number>(
    db,
    'SELECT at FROM inbox WHERE task = ? ORDER BY at DESC LIMIT 1 OFFSET 1',
  )
  return Math.min(now, previous.pluck().get(taskId) ?? 0) - KEEP_KEYS_MS
}

function overLimit(
  db: Database,
  { id, eventsPerMinute = DEFAULT_EVENTS_PER_MINUTE, maxQueued = DEFAULT_QUEUED_EVENTS }: Task,
  now: number,
): { reason: string; retryMs: number } | undefined {
  const oldest = sql<number>(
    db,
    'SELECT at FROM inbox WHERE task = ? AND at > ? AND at <= ? ORDER BY at DESC LIMIT 1 OFFSET ?',
  )
    .pluck()
    .get(id, now - MINUTE_MS, now, eventsPerMinute - 1)
  if (oldest !== undefined) {
    const reason = `The task's rate limit is ${eventsPerMinute} a minute.`
    return { reason, retryMs: oldest + MINUTE_MS - now }
  }
  const { count, bytes } = waitingOf(db, id)
  const open = getRow(db, 'progress', id)?.value.open ?? []
  const queued = count + open.filter(({ status }) => status === 'queued').length
  if (queued < maxQueued && bytes < MAX_WAITING_BYTES) return undefined
  return { reason: "The task's queue is full.", retryMs: FULL_RETRY_MS }
}

export function waitingOf(db: Database, taskId: string): { count: number; bytes: number } {
  const query = 'SELECT count(*) AS count, total(bytes) AS bytes FROM waiting WHERE task = ?'
  return sql(db, query).get(taskId) as { count: number; bytes: number }
}

export function tasksWithWaiting(db: Database): string[] {
  return sql<string>(db, 'SELECT DISTINCT task FROM waiting').pluck().all()
}

/** The oldest of a task's waiting events. */
export function nextArrivals(db: Database, taskId: string, limit: number): Arrival[] {
  const query = 'SELECT payload FROM waiting WHERE task = ? ORDER BY n LIMIT ? + 0'
  const arrivals: Arrival[] = []
  let length = 0
  for (const payload of sql<string>(db, query).pluck().iterate(taskId, limit)) {
    arrivals.push(JSON.parse(payload) as Arrival)
    if ((length += payload.length) > BATCH_BYTES) break
  }
  return arrivals
}

/** For what may be lost with the power, and must not make a run wait for the disk. */
function withoutSync(db: Database, work: () => void): void {
  db.exec('PRAGMA synchronous = NORMAL')
  try {
    inTransaction(db, work)
  } finally {
    db.exec('PRAGMA synchronous = FULL')
  }
}

/** Drops the payloads that runs now hold. If this is lost, the events find that their runs exist. */
export function markStarted(db: Database, runIds: string[]): void {
  withoutSync(db, () => {
    for (const id of runIds)
      sql(db, 'DELETE FROM waiting WHERE n = (SELECT n FROM inbox WHERE run = ?)').run(id)
  })
}

/** Keeps the last few. A flood of the same refusal writes one row a minute. */
export function recordDeclined(
  db: Database,
  task: string,
  entry: Omit<InboxEntry, 'at'>,
  at: number,
): void {
  const row = { ...entry, task, at }
  const recent = 'SELECT 1 FROM declined WHERE task = ? AND summary = ? AND reason = ? AND at > ?'
  const isRepeat = sql(db, recent).get(task, entry.summary, entry.reason, at - MINUTE_MS)
  if (entry.status === 'refused' && isRepeat) return
  withoutSync(db, () => {
    sql(db, 'INSERT INTO declined VALUES (NULL, @task, @at, @status, @summary, @reason)').run(row)
    sql(
      db,
      `DELETE FROM declined WHERE n IN
         (SELECT n FROM declined WHERE task = ? ORDER BY n DESC LIMIT -1 OFFSET ${EVENTS_SHOWN})`,
    ).run(task)
  })
}

export function readInbox(db: Database, task: string): InboxView {
  const entries = sql<InboxEntry>(
    db,
    `SELECT at, status, summary, reason FROM declined WHERE task = @task
     UNION ALL
     SELECT at, 'queued', summary, NULL FROM waiting JOIN inbox USING (n) WHERE waiting.task = @task
     ORDER BY at DESC LIMIT ${EVENTS_SHOWN}`,
  ).all({ task })
  return { waiting: waitingOf(db, task).count, entries }
}

export function forgetTask(db: Database, taskId: string): void {
  inTransaction(db, () => {
    for (const table of ['inbox', 'waiting', 'declined'])
      sql(db, `DELETE FROM ${table} WHERE task = ?`).run(taskId)
  })
}

/**
 * Keeps a restored backup from repeating events. It takes over the inbox and the cursors of the
 * archive that it replaces. If that is lost, listeners start from now, and the events that waited
 * in the backup are skipped. Returns notes for the user.
 */
export function carryInbox(next: Database, replaced: Database | undefined, now: number): string[] {
  return inTransaction(next, () => {
    sql(next, 'UPDATE event_record SET complete_since = ?').run(now)
    if (replaced) {
      for (const table of ['inbox', 'waiting', 'declined', 'listeners', 'cursors']) {
        next.exec(`DELETE FROM ${table}`)
        for (const row of replaced.prepare<[], unknown[]>(`SELECT * FROM ${table}`).raw().iterate())
          sql(next, `INSERT INTO ${table} VALUES (${row.map(() => '?').join()})`).run(row)
      }
      return []
    }
    const hadListeners = next.prepare('DELETE FROM listeners').run().changes > 0
    next.exec('DELETE FROM cursors')
    sql(next, "UPDATE waiting SET payload = json_set(payload, '$.skip', ?)").run(
      'It was waiting in a backup that was restored, and may have run since.',
    )
    return hadListeners
      ? ['Events from before the restore may have run already, so they do not run now.']
      : []
  })
}
