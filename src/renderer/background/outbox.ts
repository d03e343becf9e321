import { rowKey, type Change } from '@core/store/archive'
import { putHead, type LocalDb } from './local-store-db'
import { readValue } from './local-store-rows'

/**
 * Entries are kept for this many commits after shipping, so that a page seldom has to read
 * everything again.
 */
const KEPT_COMMITS = 500

export interface Changes {
  /** The number to read after next time. */
  last: number
  /** Each changed row once, as it is now. */
  changes: Change[]
}

export function readOutbox(db: LocalDb, after: number): Promise<Changes | 'pruned'> {
  return db.read(async (tx, { last, prunedTo }) => {
    // A position beyond the end comes from a `zod-bg` that has since been discarded.
    if (after < prunedTo || after > last) return 'pruned'
    const entries = await tx.objectStore('outbox').getAll(IDBKeyRange.lowerBound(after, true))
    const changed = new Map(
      entries.flatMap((entry) => entry.changed).map((row) => [rowKey(row.table, row.id), row]),
    )
    const changes = [...changed].map(async ([key, { table, id }]) => {
      const row = await tx.objectStore('rows').get(key)
      return { table, id, value: row ? await readValue(row, tx.objectStore('texts')) : null }
    })
    return { last, changes: await Promise.all(changes) }
  })
}

/** How many commits follow `shipped`, and when the first of them was made. */
export function readBacklog(
  db: LocalDb,
  shipped: number,
): Promise<{ commits: number; since: number | null }> {
  return db.read(async (tx) => {
    const outbox = tx.objectStore('outbox')
    const range = IDBKeyRange.lowerBound(shipped, true)
    return { commits: await outbox.count(range), since: (await outbox.get(range))?.at ?? null }
  })
}

/** Takes only a number that the archive has acknowledged. Prunes in batches, to write seldom. */
export async function pruneOutbox(db: LocalDb, shipped: number): Promise<void> {
  if (await db.read((_tx, head) => shipped - head.prunedTo < 2 * KEPT_COMMITS)) return
  await db.write(async (tx, head) => {
    const prunedTo = shipped - KEPT_COMMITS
    await tx.objectStore('outbox').delete(IDBKeyRange.upperBound(prunedTo))
    await putHead(tx, { ...head, prunedTo })
  })
}
