import { removeSession } from '../actions/sessions'
import { ALERTS_SESSION } from '../delivery/alerts'
import { REMINDERS_SESSION } from '../delivery/reminders'
import { removeRun } from '../runs/finish'
import { isOpen, type Session, type Table, type Tables } from '../schema'
import type { Scan, Store } from '../store/port'
import { queries } from '../store/queries'
import { readSettings } from '../store/settings'
import { list, pagesIn, transact, type AppContext, type Transaction } from '../store/transact'
import { DAY_MS, sleep, type Clock } from '../util/clock'
import { dayOf } from '../util/format'

const KEEP_NOTICES_DAYS = 7
/** However short the run history is, the Usage page can look back this far. */
export const MIN_SPEND_DAYS = 90
/** Rows for each commit. A run that is due waits for one such commit at most. */
const BATCH = 25

interface Sweeper {
  store: Store
  /** Call it with the number of rows that were just dealt with. */
  pace(rows: number): Promise<void>
}

/** Deletes what has outlived the retention settings. */
export async function applyRetention({ store, clock }: AppContext): Promise<void> {
  const { keepRunsDays, keepRunSessionsDays } = await readSettings(store)
  const sweeper = { store, pace: createPacer(clock) }
  const now = clock.now()
  const daysAgo = (days: number): number => now - days * DAY_MS

  if (keepRunsDays !== null) {
    await sweep(sweeper, queries.runs({ to: daysAgo(keepRunsDays) }), async (tx, run) => {
      if (!isOpen(run.status) && !run.example) await removeRun(tx, run.id)
    })
    const old = { to: daysAgo(keepRunsDays) }
    await sweep(sweeper, queries.endedOutgoing(old), (tx, { id }) => tx.delete('outgoing', id))
    await sweep(sweeper, queries.receipts(old), (tx, { id }) => tx.delete('receipts', id))
    const to = dayOf(daysAgo(Math.max(keepRunsDays, MIN_SPEND_DAYS) + 1))
    await sweep(sweeper, queries.spendByDay({ to }), (tx, { id }) => tx.delete('spend', id))
  }
  if (keepRunSessionsDays !== null) await pruneSessions(sweeper, daysAgo(keepRunSessionsDays))
  await sweep(sweeper, queries.notices({ to: daysAgo(KEEP_NOTICES_DAYS) }), (tx, { id }) =>
    tx.delete('notices', id),
  )
}

const isDisposable = ({ pinned, written }: Session): boolean => !pinned && !written

async function pruneSessions(sweeper: Sweeper, to: number): Promise<void> {
  // A task's shared session never gets old as a whole, and neither do Reminders and Alerts.
  const shared = new Set([REMINDERS_SESSION, ALERTS_SESSION])
  for await (const page of pagesIn(sweeper.store, 'progress'))
    for (const { keptSessionId } of page) if (keptSessionId !== null) shared.add(keptSessionId)
  for (const id of shared) await pruneMessages(sweeper, id, to)

  const long = new Set<string>()
  await sweep(sweeper, queries.disposableSessions({ to }), async (tx, session) => {
    if (!isDisposable(session) || session.updatedAt > to) return
    // A watch can be quiet for months, and still has this session to report to.
    const progress = await tx.get('progress', session.taskId ?? '')
    if (progress?.keptSessionId === session.id) return
    const messages = await tx.scan(queries.messagesOf(session.id, { limit: BATCH }))
    if (messages.length < BATCH) await removeSession(tx, session.id)
    else long.add(session.id)
  })
  // Too long for one commit, so it is emptied in slices first.
  for (const id of long) await pruneMessages(sweeper, id, to)
  if (long.size > 0) await pruneSessions(sweeper, to)
}

async function pruneMessages(
  { store, pace }: Sweeper,
  sessionId: string,
  to: number,
): Promise<void> {
  for (let deleted = BATCH; deleted === BATCH; await pace(deleted + 1)) {
    deleted = await transact(store, async (tx) => {
      const session = await tx.get('sessions', sessionId)
      if (!session || !isDisposable(session)) return 0
      const oldest = await tx.scan(queries.messagesOf(sessionId, { limit: BATCH }))
      const expired =
        session.updatedAt <= to ? oldest : oldest.filter(({ createdAt }) => createdAt <= to)
      for (const { id } of expired) tx.delete('messages', id)
      return expired.length
    })
  }
}

/** In small commits. Each row is read again inside its commit. */
async function sweep<T extends Table>(
  { store, pace }: Sweeper,
  scan: Scan<T>,
  remove: (tx: Transaction, row: Tables[T]) => Promise<void> | void,
): Promise<void> {
  const kept = new Set<string>()
  for (;;) {
    const rows = await list(store, { ...scan, limit: kept.size + BATCH })
    const ids = rows.map(({ id }) => id).filter((id) => !kept.has(id))
    if (ids.length === 0) return
    await transact(store, async (tx) => {
      for (const id of ids) {
        const row = await tx.get(scan.table, id)
        if (row) await remove(tx, row)
        if (await tx.get(scan.table, id)) kept.add(id)
      }
    })
    await pace(ids.length)
  }
}

/** SQLite answers without leaving the thread, so without these pauses no timer would fire. */
function createPacer(clock: Clock): Sweeper['pace'] {
  let rows = 0
  return async (more) => {
    rows += more
    if (rows < BATCH) return
    rows = 0
    await sleep(clock, 0)
  }
}
