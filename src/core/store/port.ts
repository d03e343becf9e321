import type { Table, Tables } from '../schema'
import { encodeKey, type IndexOf } from './tables'

export interface Row<T extends Table = Table> {
  /** The number of the commit that wrote it. Never reused. */
  rev: number
  value: Tables[T]
}

export interface Scan<T extends Table = Table> {
  table: T
  index: IndexOf<T>
  /** Leading key parts that must match. */
  prefix?: (string | number)[]
  /** Inclusive bounds on the part that follows the prefix. */
  from?: string | number
  to?: string | number
  reverse?: boolean
  limit?: number
}

export interface Batch {
  /** The revisions that were read. Null requires that the row is absent. */
  expect: { table: Table; id: string; rev: number | null }[]
  /** Null deletes. Values are plain JSON. */
  writes: { table: Table; id: string; value: Tables[Table] | null }[]
}

export interface Committed {
  /** The revision that the written rows now have. */
  rev: number
}

export interface Store {
  get<T extends Table>(table: T, id: string): Promise<Row<T> | undefined>
  scan<T extends Table>(scan: Scan<T>): Promise<Row<T>[]>
  /**
   * Durable before it resolves. False means that an expected revision had changed and nothing was
   * written. After a rejection the outcome is unknown: read before trying again.
   */
  commit(batch: Batch): Promise<Committed | false>
}

/** The inclusive range of index keys that a scan covers. `~` sorts after all that keys hold. */
export function keyRange<T extends Table>(scan: Scan<T>): { lower: string; upper: string } {
  const edge = (bound: string | number | undefined): string =>
    encodeKey([
      scan.table,
      scan.index,
      ...(scan.prefix ?? []),
      ...(bound === undefined ? [] : [bound]),
    ])
  return { lower: edge(scan.from), upper: `${edge(scan.to)}~` }
}
