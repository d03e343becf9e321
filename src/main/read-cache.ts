import type { Table } from '@core/schema'
import { keyRange, type Batch, type Row, type Scan, type Store } from '@core/store/port'
import { indexKeys } from '@core/store/tables'

export interface ReadCache extends Store {
  /** Call it whenever anybody else has committed. */
  clear(): void
}

type Write = Batch['writes'][number]

interface Entry {
  table: Table
  answer: Promise<unknown>
  isChangedBy(write: Write, keys: string[]): boolean
}

const MOST_ENTRIES = 200

/**
 * A read through the bridge crosses two processes twice, and a busy scheduler repeats most of its
 * reads. An answer can be stale until the nudge arrives, which is safe: a commit checks revisions.
 */
export function cacheReads(store: Store): ReadCache {
  const entries = new Map<string, Entry>()
  const clear = (): void => entries.clear()

  async function remembered<T>(key: string, ask: () => Entry): Promise<T> {
    const entry = entries.get(key) ?? ask()
    // Setting it anew keeps the map in order of use.
    entries.delete(key)
    entries.set(key, entry)
    const [stalest] = entries.keys()
    if (stalest && entries.size > MOST_ENTRIES) entries.delete(stalest)
    try {
      return structuredClone(await entry.answer) as T
    } catch (error) {
      clear()
      throw error
    }
  }

  function askScan<T extends Table>(scan: Scan<T>): Entry {
    const { lower, upper } = keyRange(scan)
    let rows: Row<T>[] | undefined
    return {
      table: scan.table,
      answer: store.scan(scan).then((found) => (rows = found)),
      // While it is unanswered, any row may turn out to be in it.
      isChangedBy: ({ id }, keys) =>
        !rows ||
        rows.some(({ value }) => value.id === id) ||
        keys.some((key) => key >= lower && key <= upper),
    }
  }

  function forget(writes: Write[]): void {
    for (const write of writes) {
      const keys = write.value ? indexKeys(write.table, write.value) : []
      for (const [key, entry] of entries) {
        if (entry.table === write.table && entry.isChangedBy(write, keys)) entries.delete(key)
      }
    }
  }

  return {
    clear,
    get: (table, id) =>
      remembered(`${table}/${id}`, () => ({
        table,
        answer: store.get(table, id),
        isChangedBy: (write) => write.id === id,
      })),
    scan: (scan) => remembered(JSON.stringify(scan), () => askScan(scan)),
    async commit(batch) {
      let committed = false
      // Invalidate before and after, so that reads made meanwhile are consistent.
      forget(batch.writes)
      try {
        committed = await store.commit(batch)
        return committed
      } finally {
        if (committed) forget(batch.writes)
        else clear()
      }
    },
  }
}
