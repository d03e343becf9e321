import type { Table, Tables } from '../schema'
import type { Store } from '../store/port'
import { everyRow } from '../store/transact'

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
