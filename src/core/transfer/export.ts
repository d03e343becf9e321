import type { Sealed } from '../api/move'
import type { Table } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list } from '../store/transact'

export const EXPORT_FORMAT = 'zod-profile'
export const EXPORT_VERSION = 1

/** Leases, notices and counters describe one store at one moment, so they stay behind. */
export const EXPORTED_TABLES = [
  'settings',
  'providers',
  'harnesses',
  'tasks',
  'versions',
  'progress',
  'carryover',
  'sessions',
  'messages',
  'memory',
  'timers',
  'runs',
  'events',
  'steps',
  'spend',
] as const satisfies Table[]

export type ExportedTable = (typeof EXPORTED_TABLES)[number]

const PAGE_LENGTH = 1_000_000
const FIRST_PAGE_ROWS = 4
const MAX_PAGE_ROWS = 100

/**
 * An export's text, in pieces. Tasks may run meanwhile, so it is not a snapshot of one moment.
 * Secrets are kept by the host and never reach the store, so only `sealed` can hold one.
 */
export async function* streamExport(
  store: Store,
  now: number,
  onRows?: (table: ExportedTable, count: number) => void,
  sealed?: Sealed,
): AsyncGenerator<string> {
  const exportedAt = new Date(now).toISOString()
  yield `{"format":"${EXPORT_FORMAT}","version":${EXPORT_VERSION},"exportedAt":"${exportedAt}",`
  if (sealed) yield `"sealed":${JSON.stringify(sealed)},`
  yield '"tables":{'
  for (const [index, table] of EXPORTED_TABLES.entries()) {
    yield `${index > 0 ? ',' : ''}"${table}":[`
    let separator = ''
    for await (const rows of jsonPages(store, table)) {
      onRows?.(table, rows.length)
      yield separator + rows.join(',')
      separator = ','
    }
    yield ']'
  }
  yield '}}'
}

/** A row may have a hundred bytes or many megabytes, so each page is sized by the one before it. */
async function* jsonPages(store: Store, table: ExportedTable): AsyncGenerator<string[]> {
  let from: string | undefined
  for (let size = FIRST_PAGE_ROWS; ;) {
    // The bound is inclusive, so a page begins with the row that ended the last.
    const found = await list(store, queries.all(table, { from, limit: size + 1 }))
    const rows = found.filter(({ id }) => id !== from).map((row) => JSON.stringify(row))
    if (rows.length > 0) yield rows
    if (found.length <= size) return
    from = found.at(-1)?.id
    const rowLength = rows.reduce((sum, row) => sum + row.length, 0) / rows.length
    size = Math.min(2 * size, MAX_PAGE_ROWS, Math.ceil(PAGE_LENGTH / rowLength))
  }
}

/** The whole export as one string, which suits only a small profile. */
export async function exportProfile(store: Store, now: number): Promise<string> {
  let text = ''
  for await (const piece of streamExport(store, now)) text += piece
  return text
}
