import type { Table } from '../schema'
import type { Batch, Store } from './port'
import { encodeKey, isTransient, TABLES } from './tables'
import { pagesIn } from './transact'

/** A row as it is now. A null value means that it was deleted. */
export type Change = Batch['writes'][number]

export const DISK_FULL =
  'The disk is full, so this change was not saved. Everything saved earlier is safe. ' +
  'Free some space and try again.'

/** A row's entry in its `id` index, which adapters use as its primary key. */
export const rowKey = (table: Table, id: string): string => encodeKey([table, 'id', id])

/** Everything that moves with a profile, a page at a time so that its size does not matter. */
export async function* pagesOf(store: Pick<Store, 'scan'>): AsyncGenerator<Change[]> {
  for (const table of TABLES.filter((name) => !isTransient(name))) {
    for await (const page of pagesIn(store, table))
      yield page.map((value) => ({ table, id: value.id, value }))
  }
}
