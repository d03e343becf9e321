import type { Table } from '@core/schema'
import { keyRange, type Batch, type Row, type Scan, type Store } from '@core/store/port'
import { indexKeys } from '@core/store/tables'

export interface ReadCache extends Store {
  /** Call it whenever anybody else has committed. */
  clear(): void
}

type Write = Batch['writes'][number]

interface CachedScan {
  table: Table
  answer: Promise<Row[]>
  isChangedBy(write: Write, keys: string[]): boolean
}

const MOST_ENTRIES = 500

/**
 * A read through the bridge crosses two processes twice, and a busy scheduler mostly reads what it
 * has just read or written. An answer can be stale until the nudge arrives, which is safe: a commit
 * checks revisions.
 */
export function cacheReads(store: Store): ReadCache {
  const rows = new Map<string, Promise<Row | undefined>>()
  const scans = new Map<string, CachedScan>()
  let clears = 0

  function clear(): void {
    clears++
    rows.clear()
    scans.clear()
  }

  async function copyOf<T>(answer: Promise<unknown>): Promise<T> {
    try {
      return structuredClone(await answer) as T
    } catch (error) {
      clear()
      throw error
    }
  }

  function askScan<T extends Table>(key: string, scan: Scan<T>): CachedScan {
    const { lower, upper } = keyRange(scan)
    let found: Row<T>[] | undefined
    const cached: CachedScan = {
      table: scan.table,
      answer: store.scan(scan).then((answer) => {
        if (scans.get(key) === cached)
          for (const row of answer)
            keep(rows, `${scan.table}/${row.value.id}`, Promise.resolve(row))
        return (found = answer)
      }),
      // While it is unanswered, any row may turn out to be in it.
      isChangedBy: ({ id }, keys) =>
        !found ||
        found.some(({ value }) => value.id === id) ||
        keys.some((indexKey) => indexKey >= lower && indexKey <= upper),
    }
    return cached
  }

  function forget(writes: Write[]): void {
    for (const write of writes) {
      rows.delete(`${write.table}/${write.id}`)
      const keys = write.value ? indexKeys(write.table, write.value) : []
      for (const [key, scan] of scans) {
        if (scan.table === write.table && scan.isChangedBy(write, keys)) scans.delete(key)
      }
    }
  }

  function remember(writes: Write[], rev: number): void {
    for (const { table, id, value } of writes) {
      // Through JSON, so that it reads back as it would from the store.
      const row = value ? (JSON.parse(JSON.stringify({ rev, value })) as Row) : undefined
      keep(rows, `${table}/${id}`, Promise.resolve(row))
    }
  }

  return {
    clear,
    get(table, id) {
      const key = `${table}/${id}`
      return copyOf(keep(rows, key, rows.get(key) ?? store.get(table, id)))
    },
    scan(scan) {
      const key = JSON.stringify(scan)
      return copyOf(keep(scans, key, scans.get(key) ?? askScan(key, scan)).answer)
    },
    async commit(batch) {
      const clearsBefore = clears
      // Invalidate before and after, so that reads made meanwhile are consistent.
      forget(batch.writes)
      const committed = await store.commit(batch).catch((error: unknown) => {
        clear()
        throw error
      })
      if (committed) forget(batch.writes)
      else clear()
      // After a clear, somebody else may have written these rows again.
      if (committed && clears === clearsBefore) remember(batch.writes, committed.rev)
      return committed
    },
  }
}

/** Keeps the map in order of use, and drops its stalest entry when it is full. */
function keep<T>(entries: Map<string, T>, key: string, entry: T): T {
  entries.delete(key)
  entries.set(key, entry)
  const [stalest] = entries.keys()
  if (stalest && entries.size > MOST_ENTRIES) entries.delete(stalest)
  return entry
}
