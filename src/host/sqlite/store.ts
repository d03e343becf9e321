import type { Database } from 'better-sqlite3'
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
import { InputError } from '@core/util/errors'
import { writeRows } from './rows'
import { inSnapshot, inTransaction, sql } from './statements'
import { unpack, type Packed } from './values'

const OWNED_BY_APP =
  'This profile belongs to the Zod app, which is not open. Start it (or run `zod web` and open ' +
  'its tab), or move the profile to the command line with `zod daemon --take-over`.'

function selectRows<T extends Table>(db: Database, query: string, ...values: unknown[]): Row<T>[] {
  const rows = sql<Packed & { rev: number }>(db, query).all(...values)
  // Another process could delete a text between two reads, so such rows are read in one snapshot.
  if (!db.inTransaction && rows.some(({ texts }) => texts !== null))
    return inSnapshot(db, () => selectRows<T>(db, query, ...values))
  return rows.map((row) => ({ rev: row.rev, value: unpack<T>(db, row) }))
}

export function getRow<T extends Table>(db: Database, table: T, id: string): Row<T> | undefined {
  return selectRows<T>(db, 'SELECT rev, value, texts FROM rows WHERE key = ?', rowKey(table, id))[0]
}

export function scanRows<T extends Table>(db: Database, scan: Scan<T>): Row<T>[] {
  const source = scan.index === 'id' ? 'rows AS k' : 'index_keys AS k JOIN rows USING (n)'
  const { lower, upper } = keyRange(scan)
  // With a bare parameter as its limit, SQLite would plan the statement again for each value bound.
  return selectRows<T>(
    db,
    `SELECT rev, value, texts FROM ${source} WHERE k.key BETWEEN ? AND ?
     ORDER BY k.key ${scan.reverse ? 'DESC' : 'ASC'} LIMIT ? + 0`,
    lower,
    upper,
    scan.limit ?? -1,
  )
}

function commitBatch(db: Database, { expect, writes }: Batch): Committed | false {
  // Checked inside the transaction, so that a takeover also stops a command that is in progress.
  const profile = sql<{ owner: string | null; rev: number }>(
    db,
    'SELECT owner, rev FROM profile',
  ).get()
  if (profile?.owner) throw new InputError(OWNED_BY_APP)
  const revision = sql(db, 'SELECT rev FROM rows WHERE key = ?').pluck()
  if (expect.some(({ table, id, rev }) => (revision.get(rowKey(table, id)) ?? null) !== rev)) {
    return false
  }
  return { rev: writes.length > 0 ? writeRows(db, writes) : (profile?.rev ?? 0) }
}

/** Read-only while an app owns the profile. Takes a function where the file can be replaced. */
export function createSqliteStore(source: Database | (() => Database)): Store {
  const db = typeof source === 'function' ? source : (): Database => source
  return {
    get: async (table, id) => getRow(db(), table, id),
    scan: async (scan) => scanRows(db(), scan),
    commit: async (batch) => inTransaction(db(), () => commitBatch(db(), batch)),
  }
}
