import type { Table, Tables } from '@core/schema'
import { rowKey } from '@core/store/archive'
import { keyRange, type Batch, type Row, type Scan, type Store } from '@core/store/port'
import { isTransient } from '@core/store/tables'
import { InputError } from '@core/util/errors'
import { createLocalDb, putHead, putRows, type LocalDb, type StoredRow } from './local-store-db'
import { readOutbox, type Changes } from './outbox'

const CHANNEL = 'zod-changes'
const IN_USE_ELSEWHERE = 'Zod is in use somewhere else, so nothing can be changed here.'

export interface LocalStore extends Store {
  /** The outbox's end. Read it before the tables, then follow on with `changesAfter`. */
  lastChange(): Promise<number>
  /** `pruned` means that the outbox no longer reaches back that far: read the tables again. */
  changesAfter(place: number): Promise<Changes | 'pruned'>
  /** Listens for commits, from this page or any other. Returns a function that stops listening. */
  onChange(listener: () => void): () => void
  /** For the archive, which works below the port. */
  db: LocalDb
  nudge(): void
}

/** Connects on first use. */
export function openLocalStore(name = 'zod-bg'): LocalStore {
  const db = createLocalDb(name)
  const channel = new BroadcastChannel(CHANNEL)
  const nudge = (): void => channel.postMessage(null)
  return {
    db,
    nudge,
    async get(table, id) {
      const row = await (await db.open()).get('rows', rowKey(table, id))
      return row && parse(row)
    },
    scan: async <T extends Table>(scan: Scan<T>) => (await scanRows(db, scan)).map(parse<T>),
    async commit(batch) {
      const committed = await commitBatch(db, batch)
      if (committed) nudge()
      return committed
    },
    lastChange: () => db.read((_tx, head) => head.last),
    changesAfter: (place) => readOutbox(db, place),
    onChange(listener) {
      // A BroadcastChannel does not receive its own messages, so each listener has its own.
      const receiver = new BroadcastChannel(CHANNEL)
      receiver.onmessage = () => listener()
      return () => receiver.close()
    },
  }
}

function parse<T extends Table>({ rev, json }: StoredRow): Row<T> {
  return { rev, value: JSON.parse(json) as Tables[T] }
}

async function scanRows<T extends Table>(db: LocalDb, scan: Scan<T>): Promise<StoredRow[]> {
  const { lower, upper } = keyRange(scan)
  // IndexedDB throws on a backward range, and reads a limit of 0 as no limit.
  if (lower > upper || scan.limit === 0) return []
  const range = IDBKeyRange.bound(lower, upper)
  const rows = (await db.open()).transaction('rows').store
  const source = scan.index === 'id' ? rows : rows.index('keys')
  if (!scan.reverse) return source.getAll(range, scan.limit)
  if (scan.limit === undefined) return (await source.getAll(range)).reverse()
  // One jump finds where the last rows begin. A cursor would make a round trip for each row.
  const cursor = await source.openKeyCursor(range, 'prev')
  if (!cursor) return []
  const first = scan.limit > 1 ? await cursor.advance(scan.limit - 1) : cursor
  return (await source.getAll(IDBKeyRange.bound(first?.key ?? lower, upper))).reverse()
}

function commitBatch(db: LocalDb, { expect, writes }: Batch): Promise<boolean> {
  return db.write(async (tx, head) => {
    if (head.state !== 'open') throw new InputError(IN_USE_ELSEWHERE)
    const rows = tx.objectStore('rows')
    // What is deleted unread is read here, for its index keys.
    const wanted = [...expect, ...writes.filter(({ value }) => !value)]
    const keys = [...new Set(wanted.map(({ table, id }) => rowKey(table, id)))]
    const before = new Map(
      await Promise.all(keys.map(async (key) => [key, await rows.get(key)] as const)),
    )
    if (expect.some(({ table, id, rev }) => (before.get(rowKey(table, id))?.rev ?? null) !== rev))
      return false
    if (writes.length === 0) return true

    const rev = head.rev + 1
    const changed = writes
      .filter(({ table }) => !isTransient(table))
      .map(({ table, id }) => ({ table, id }))
    await Promise.all([
      putRows(tx, writes, rev, before),
      changed.length > 0 && tx.objectStore('outbox').add({ at: Date.now(), changed }, rev),
      putHead(tx, { ...head, rev, last: changed.length > 0 ? rev : head.last }),
    ])
    return true
  })
}
