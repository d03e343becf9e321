import { setImmediate } from 'node:timers/promises'
import type { Database } from 'better-sqlite3'
import type { Space } from '@core/api/types'
import { queries } from '@core/store/queries'
import { sharesTexts } from '@core/store/shared-texts'
import { TABLES } from '@core/store/tables'
import { sql } from './statements'
import { getRow, scanRows } from './store'

const ROWS_AT_ONCE = 2_000

/** A row's bytes, with its share of each text that it refers to. */
const BYTES = `octet_length(rows.key) + octet_length(rows.value) + coalesce((
  SELECT sum(length(data) * 1.0 / refs) FROM json_each(rows.texts) AS id JOIN texts ON texts.n = id.value), 0)`

/**
 * The file's size, split among tasks and chats in proportion to their rows. It reads index keys and
 * lengths only, in slices.
 */
export async function measureSpace(db: Database): Promise<Pick<Space, 'archiveBytes' | 'parts'>> {
  const bytes = new Map<string, number>()
  const add = (owner: string, more: number): void =>
    void bytes.set(owner, (bytes.get(owner) ?? 0) + more)

  /** Counts each row of `parent` and of `child` for the task that the parent row belongs to. */
  async function count(parent: 'runs' | 'sessions', child: string): Promise<void> {
    const owners = new Map<string, string>()
    for await (const { parts } of entriesIn(db, `${parent} task `))
      owners.set(parts.at(-1) ?? '', parts[0] ?? '')
    for (const prefix of [`${parent} id `, child])
      for await (const { parts, size } of entriesIn(db, prefix))
        add(owners.get(parts[0] ?? '') ?? 'chat', size)
  }
  await count('runs', 'steps run ')
  await count('sessions', 'messages session ')
  for await (const { parts, size } of entriesIn(db, 'carryover id ')) add(parts[0] ?? '', size)
  for (const table of TABLES.filter((name) => !sharesTexts(name) && name !== 'sessions'))
    for await (const { size } of entriesIn(db, `${table} id `)) add('other', size)

  const archiveBytes =
    sql<number>(db, 'SELECT page_count * page_size FROM pragma_page_count, pragma_page_size')
      .pluck()
      .get() ?? 0
  const scale = archiveBytes / [...bytes.values()].reduce((sum, each) => sum + each, 0)
  const parts = [...bytes].map(([id, size]) => ({
    id,
    name: nameOf(db, id),
    bytes: Math.round(size * scale),
  }))
  return { archiveBytes, parts: parts.sort((a, b) => b.bytes - a.bytes) }
}

/** The entries of one index: the parts of each key after `prefix`, and its row's size. */
async function* entriesIn(
  db: Database,
  prefix: string,
): AsyncGenerator<{ parts: string[]; size: number }> {
  const source = prefix.endsWith(' id ') ? 'rows' : 'index_keys'
  const page = sql<{ key: string; size: number }>(
    db,
    `SELECT k.key, ${BYTES} AS size FROM ${source} AS k JOIN rows USING (n)
     WHERE k.key > ? AND k.key < ? ORDER BY k.key LIMIT ${ROWS_AT_ONCE}`,
  )
  for (let after: string | undefined = prefix; after !== undefined; await setImmediate()) {
    const rows: { key: string; size: number }[] = page.all(after, `${prefix}~`)
    for (const { key, size } of rows)
      yield { parts: key.slice(prefix.length).trimEnd().split(' '), size }
    after = rows.at(-1)?.key
  }
}

function nameOf(db: Database, id: string): string {
  if (id === 'chat') return 'Chats'
  if (id === 'other') return 'Settings, memory and usage'
  const name = getRow(db, 'tasks', id)?.value.name
  const [run] = name === undefined ? scanRows(db, queries.runsOfTask(id, { limit: 1 })) : []
  return name ?? `${run?.value.title ?? 'A task'} (deleted)`
}
