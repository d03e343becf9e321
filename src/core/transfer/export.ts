import type { Store } from '../store/port'
import type { Table, Tables } from '../store/tables'
import { list } from '../store/transact'

export const EXPORT_FORMAT = 'zod-profile'
export const EXPORT_VERSION = 1

/** Leases, notices and counters describe one store at one moment, so they stay behind. */
export const EXPORTED_TABLES = [
  'settings',
  'providers',
  'harnesses',
  'tasks',
  'progress',
  'carryover',
  'sessions',
  'messages',
  'memory',
  'timers',
  'runs',
  'steps',
  'spend',
] as const satisfies Table[]

export type ExportedTable = (typeof EXPORTED_TABLES)[number]
export type ExportedRows = { [T in ExportedTable]: Tables[T][] }

const PAGE_ROWS = 1_000

/** In pages, so that no single answer from a remote store is huge. */
export async function everyRow<T extends Table>(store: Store, table: T): Promise<Tables[T][]> {
  const rows: Tables[T][] = []
  for (;;) {
    const from = rows.at(-1)?.id
    const page = await list(store, { table, index: 'id', from, limit: PAGE_ROWS })
    rows.push(...page.filter((row) => row.id !== from))
    if (page.length < PAGE_ROWS) return rows
  }
}

export async function readProfile(store: Store): Promise<ExportedRows> {
  const tables: Partial<Record<ExportedTable, unknown>> = {}
  for (const table of EXPORTED_TABLES) tables[table] = await everyRow(store, table)
  return tables as ExportedRows
}

/** Secrets are kept by the host and never reach the store, so an export cannot hold one. */
export function profileToJson(tables: ExportedRows, now: number): string {
  const exportedAt = new Date(now).toISOString()
  return JSON.stringify({ format: EXPORT_FORMAT, version: EXPORT_VERSION, exportedAt, tables })
}

export async function exportProfile(store: Store, now: number): Promise<string> {
  return profileToJson(await readProfile(store), now)
}
