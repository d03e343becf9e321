import type { Database } from 'better-sqlite3'
import type { Table, Tables } from '@core/schema'
import { rowKey, type Change } from '@core/store/archive'
import { indexKeys } from '@core/store/tables'
import { searchableOf, tokensOf } from './search-words'
import { sql } from './statements'

interface Stored {
  n: number
  searchable_at: number | null
  index_keys: string
}

/** What the search index is to hold for a row, and whether it holds anything now. */
interface Words {
  n: number
  indexed: boolean
  words?: string
}

const WORDS_AT_ONCE = 2_000

/** Writes rows, their index keys and their words under one new revision. Needs a transaction. */
export function writeRows(db: Database, changes: Iterable<Change>): void {
  const rev = sql(db, 'UPDATE profile SET rev = rev + 1 RETURNING rev').pluck().get() as number
  // FTS5 writes a segment whenever another statement begins, so its writes are kept together.
  const pending: Words[] = []
  const flush = (): void => pending.splice(0).forEach((words) => writeWords(db, words))
  for (const change of changes) {
    const words = writeRow(db, change, rev)
    if (words && pending.push(words) === WORDS_AT_ONCE) flush()
  }
  flush()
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

function writeRow(db: Database, { table, id, value }: Change, rev: number): Words | undefined {
  const key = rowKey(table, id)
  const find = sql<Stored>(db, 'SELECT n, searchable_at, index_keys FROM rows WHERE key = ?')
  const old = find.get(key)
  const indexed = old !== undefined && old.searchable_at !== null
  if (!value) {
    if (!old) return undefined
    sql(db, 'DELETE FROM rows WHERE n = ?').run(old.n)
    writeKeys(db, old.n, old, [])
    return { n: old.n, indexed }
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
  return { n, indexed, words: searchable && tokensOf(searchable.text).join(' ') }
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

function writeWords(db: Database, { n, indexed, words }: Words): void {
  if (indexed) {
    // Most updates, such as an unread mark, leave the text alone.
    if (sql(db, 'SELECT words FROM search WHERE rowid = ?').pluck().get(n) === words) return
    sql(db, 'DELETE FROM search WHERE rowid = ?').run(n)
  }
  if (words !== undefined) sql(db, 'INSERT INTO search (rowid, words) VALUES (?, ?)').run(n, words)
}

/** Every row of the file, one at a time. */
export function* readRows(db: Database): Generator<Change> {
  const rows = db.prepare<[], { tbl: Table; value: string }>('SELECT tbl, value FROM rows')
  for (const row of rows.iterate()) {
    const value = JSON.parse(row.value) as Tables[Table]
    yield { table: row.tbl, id: value.id, value }
  }
}
