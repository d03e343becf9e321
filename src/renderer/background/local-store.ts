import type { IDBPObjectStore } from 'idb'
import type { Table } from '@core/schema'
import { rowKey } from '@core/store/archive'
import {
  keyRange,
  type Batch,
  type Committed,
  type Row,
  type Scan,
  type Store,
} from '@core/store/port'
import { sharesTexts } from '@core/store/shared-texts'
import { isTransient } from '@core/store/tables'
import { InputError } from '@core/util/errors'
import {
  createLocalDb,
  putHead,
  type LocalDb,
  type LocalSchema,
  type StoredRow,
} from './local-store-db'
import { prepareRows, putRows, readValue } from './local-store-rows'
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
    async get<T extends Table>(table: T, id: string) {
      const [row] = await readRows<T>(db, async (rows) => [await rows.get(rowKey(table, id))])
      return row
    },
    scan: (scan) => readRows(db, (rows) => scanRows(rows, scan)),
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

type Rows = IDBPObjectStore<LocalSchema, ['rows', 'texts'], 'rows'>

async function readRows<T extends Table>(
  db: LocalDb,
  find: (rows: Rows) => Promise<(StoredRow | undefined)[]>,
): Promise<Row<T>[]> {
  const tx = (await db.open()).transaction<['rows', 'texts']>(['rows', 'texts'])
  const found = (await find(tx.objectStore('rows'))).filter((row) => row !== undefined)
  return Promise.all(
    found.map(async (row) => ({
      rev: row.rev,
      value: await readValue<T>(row, tx.objectStore('texts')),
    })),
  )
}

async function scanRows<T extends Table>(rows: Rows, scan: Scan<T>): Promise<StoredRow[]> {
  const { lower, upper } = keyRange(scan)
  // IndexedDB throws on a backward range, and reads a limit of 0 as no limit.
  if (lower > upper || scan.limit === 0) return []
  const range = IDBKeyRange.bound(lower, upper)
  const source = scan.index === 'id' ? rows : rows.index('keys')
  if (!scan.reverse) return source.getAll(range, scan.limit)
  if (scan.limit === undefined) return (await source.getAll(range)).reverse()
  // One jump finds where the last rows begin. A cursor would make a round trip for each row.
  const cursor = await source.openKeyCursor(range, 'prev')
  if (!cursor) return []
  const first = scan.limit > 1 ? await cursor.advance(scan.limit - 1) : cursor
  return (await source.getAll(IDBKeyRange.bound(first?.key ?? lower, upper))).reverse()
}

async function commitBatch(db: LocalDb, { expect, writes }: Batch): Promise<Committed | false> {
  const prepared = await prepareRows(writes)
  return db.write(async (tx, head) => {
    if (head.state !== 'open') throw new InputError(IN_USE_ELSEWHERE)
    const rows = tx.objectStore('rows')
    // What is deleted or replaced unread is read here, for its index keys and its texts.
    const wanted = [...expect, ...writes.filter(({ table, value }) => !value || sharesTexts(table))]
    const keys = [...new Set(wanted.map(({ table, id }) => rowKey(table, id)))]
    const before = new Map(
      await Promise.all(keys.map(async (key) => [key, await rows.get(key)] as const)),
    )
    if (expect.some(({ table, id, rev }) => (before.get(rowKey(table, id))?.rev ?? null) !== rev))
      return false
    if (writes.length === 0) return { rev: head.rev }

    const rev = head.rev + 1
    const changed = writes
      .filter(({ table }) => !isTransient(table))
      .map(({ table, id }) => ({ table, id }))
    await Promise.all([
      putRows(tx, prepared, rev, before),
      changed.length > 0 && tx.objectStore('outbox').add({ at: Date.now(), changed }, rev),
      putHead(tx, { ...head, rev, last: changed.length > 0 ? rev : head.last }),
    ])
    return { rev }
  })
}
