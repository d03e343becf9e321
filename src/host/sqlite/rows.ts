import type { Database } from 'better-sqlite3'
import type { Table, Tables } from '@core/schema'
import { rowKey, type Change } from '@core/store/archive'
import { indexKeys } from '@core/store/tables'
import { searchableOf, tokensOf } from './search-words'
import { sql } from './statements'
import { pack, release, unpack, type Packed } from './values'

interface Stored extends Packed {
  n: number
  searchable_at: number | null
}

/** A change to the search index. `words` is absent when the row leaves it. */
interface Words {
  n: number
  wasIndexed: boolean
  words?: string
}

const WORDS_AT_ONCE = 2_000

/** Writes rows, their index keys and their words under a new revision, which it returns. Needs a transaction. */
export function writeRows(db: Database, changes: Iterable<Change>): number {
  const rev = sql(db, 'UPDATE profile SET rev = rev + 1 RETURNING rev').pluck().get() as number
  // FTS5 writes a segment whenever another statement begins, so its writes are kept together.
  const pending: Words[] = []
  const flush = (): void => pending.splice(0).forEach((words) => writeWords(db, words))
  for (const change of changes) {
    const words = writeRow(db, change, rev)
    if (words && pending.push(words) === WORDS_AT_ONCE) flush()
  }
  flush()
  return rev
}

/** Needs a transaction. */
export function clearRows(db: Database): void {
  db.exec(`DELETE FROM rows; DELETE FROM index_keys; DELETE FROM texts;
    INSERT INTO search (search) VALUES ('delete-all')`)
  writeRows(db, [])
}

export function isEmpty(db: Database): boolean {
  return sql(db, 'SELECT 1 FROM rows LIMIT 1').get() === undefined
}

function writeRow(db: Database, { table, id, value }: Change, rev: number): Words | undefined {
  const key = rowKey(table, id)
  const old = sql<Stored>(db, 'SELECT n, searchable_at, value, texts FROM rows WHERE key = ?').get(
    key,
  )
  const before = old && unpack(db, old)
  const [was, searchable] = [before, value].map((row) =>
    row ? searchableOf(table, row) : undefined,
  )

  let n = old?.n
  if (value) {
    const packed = pack(db, table, value)
    const { lastInsertRowid } = sql(
      db,
      `INSERT INTO rows (key, tbl, rev, searchable_at, value, texts) VALUES (?, ?, ?, ?, ?, ?)
       ON CONFLICT (key) DO UPDATE SET rev = excluded.rev, searchable_at = excluded.searchable_at,
         value = excluded.value, texts = excluded.texts`,
    ).run(key, table, rev, searchable?.at ?? null, packed.value, packed.texts)
    n ??= Number(lastInsertRowid)
  }
  if (n === undefined) return undefined
  if (!value) sql(db, 'DELETE FROM rows WHERE n = ?').run(n)
  // After the new references, so that a text that stays is not deleted and written again.
  if (old) release(db, old)

  const keysOf = (row: Tables[Table] | null | undefined): string[] =>
    row ? indexKeys(table, row).filter((indexKey) => indexKey !== key) : []
  writeKeys(db, n, keysOf(before), keysOf(value))
  // Most updates, such as an unread mark, leave the text alone.
  if (was?.text === searchable?.text) return undefined
  return {
    n,
    wasIndexed: (old?.searchable_at ?? null) !== null,
    words: searchable && tokensOf(searchable.text).join(' '),
  }
}

function writeKeys(db: Database, n: number, before: string[], keys: string[]): void {
  for (const key of before) {
    if (!keys.includes(key)) sql(db, 'DELETE FROM index_keys WHERE key = ?').run(key)
  }
  for (const key of keys) {
    if (!before.includes(key)) sql(db, 'INSERT INTO index_keys VALUES (?, ?)').run(key, n)
  }
}

function writeWords(db: Database, { n, wasIndexed, words }: Words): void {
  if (wasIndexed) sql(db, 'DELETE FROM search WHERE rowid = ?').run(n)
  if (words !== undefined) sql(db, 'INSERT INTO search (rowid, words) VALUES (?, ?)').run(n, words)
}

/** Every row of the file, one at a time. */
export function* readRows(db: Database): Generator<Change> {
  const rows = db.prepare<[], Packed & { tbl: Table }>('SELECT tbl, value, texts FROM rows')
  for (const row of rows.iterate()) {
    const value = unpack(db, row)
    yield { table: row.tbl, id: value.id, value }
  }
}
