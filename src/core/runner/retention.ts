import { removeRun, removeSession } from '../actions/sessions'
import { isOpen, type Table, type Tables } from '../schema'
import type { Scan, Store } from '../store/port'
import { queries } from '../store/queries'
import { readSettings } from '../store/settings'
import { list, transact, type AppContext, type Transaction } from '../store/transact'
import { DAY_MS } from '../util/clock'

const KEEP_NOTICES_DAYS = 7
const BATCH = 100

/** Deletes what has outlived the retention settings. */
export async function applyRetention({ store, clock }: AppContext): Promise<void> {
  const { keepRunsDays, keepRunSessionsDays } = await readSettings(store)
  const before = (days: number): number => clock.now() - days * DAY_MS

  if (keepRunsDays !== null)
    await sweep(store, queries.runs({ to: before(keepRunsDays) }), async (tx, run) => {
      if (!isOpen(run.status)) await removeRun(tx, run.id)
    })
  if (keepRunSessionsDays !== null) {
    const to = before(keepRunSessionsDays)
    await sweep(store, queries.disposableSessions({ to }), async (tx, session) => {
      if (session.pinned || session.written || session.updatedAt > to) return
      // A watch can be quiet for months, and still has this session to report to.
      const progress = await tx.get('progress', session.taskId ?? '')
      if (progress?.keptSessionId !== session.id) await removeSession(tx, session.id)
    })
  }
  await sweep(store, queries.notices({ to: before(KEEP_NOTICES_DAYS) }), (tx, notice) =>
    tx.delete('notices', notice.id),
  )
}

/** In small commits, so that runs are not held up. Each row is read again inside its commit. */
async function sweep<T extends Table>(
  store: Store,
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
  }
}
