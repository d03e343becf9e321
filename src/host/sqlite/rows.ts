import type { Database } from 'better-sqlite3'
import { rowKey, type Change } from '@core/archive/rows'
import { indexKeys } from '@core/store/tables'
import { searchableOf, tokensOf } from '../search/words'
import { sql } from './statements'

interface Stored {
  n: number
  searchable_at: number | null
  index_keys: string
}

/** Writes rows, their index keys and their words under one new revision. Needs a transaction. */
export function writeRows(db: Database, changes: Iterable<Change>): void {
  const rev = sql(db, 'UPDATE profile SET rev = rev + 1 RETURNING rev').pluck().get() as number
  for (const change of changes) writeRow(db, change, rev)
}

/** Needs a transaction. */
export function clearRows(db: Database): void {
  // Deleting from the search index would read every text again, to find its words.
  const create = sql(db, "SELECT sql FROM sqlite_schema WHERE name = 'search'").pluck().get()
  db.exec(`DELETE FROM rows; DELETE FROM index_keys; DROP TABLE search; ${create}`)
  writeRows(db, [])
}

export function isEmpty(db: Database): boolean {
  return sql(db, 'SELECT 1 FROM rows LIMIT 1').get() === undefined
}

function writeRow(db: Database, { table, id, value }: Change, rev: number): void {
  const key = rowKey(table, id)
  const find = sql<Stored>(db, 'SELECT n, searchable_at, index_keys FROM rows WHERE key = ?')
  const old = find.get(key)
  if (!value) {
    if (!old) return
    sql(db, 'DELETE FROM rows WHERE n = ?').run(old.n)
    writeKeys(db, old.n, old, [])
    writeWords(db, old.n, old, undefined)
    return
  }
  const keys = indexKeys(table, value).filter((indexKey) => indexKey !== key)
  const searchable = searchableOf(table, value)
  const { lastInsertRowid } = sql(
    db,
    `INSERT INTO rows (key, tbl, rev, searchable_at, index_keys, value) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (key) DO UPDATE SET rev = excluded.rev, searchable_at = excluded.searchable_at,
       index_keys = excluded.index_keys, value = excluded.value`,
  ).run(key, table, rev, searchable?.at ?? null, JSON.stringify(keys), JSON.stringify(value))
  const n = old?.n ?? Number(lastInsertRowid)
  writeKeys(db, n, old, keys)
  writeWords(db, n, old, searchable && tokensOf(searchable.text).join(' '))
}

function writeKeys(db: Database, n: number, old: Stored | undefined, keys: string[]): void {
  const before = old ? (JSON.parse(old.index_keys) as string[]) : []
  for (const key of before) {
    if (!keys.includes(key)) sql(db, 'DELETE FROM index_keys WHERE key = ?').run(key)
  }
  for (const key of keys) {
    if (!before.includes(key)) sql(db, 'INSERT INTO index_keys VALUES (?, ?)').run(key, n)
  }
}

function writeWords(db: Database, n: number, old: Stored | undefined, words?: string): void {
  if (old && old.searchable_at !== null) {
    // Most updates, such as an unread mark, leave the text alone.
    if (sql(db, 'SELECT words FROM search WHERE rowid = ?').pluck().get(n) === words) return
    sql(db, 'DELETE FROM search WHERE rowid = ?').run(n)
  }
  if (words !== undefined) sql(db, 'INSERT INTO search (rowid, words) VALUES (?, ?)').run(n, words)
}
