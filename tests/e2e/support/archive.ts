import { join } from 'node:path'
import type { Store } from '@core/store/port'
import type { Table } from '@core/store/tables'
import { list } from '@core/store/transact'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { everything } from '../../store/everything'

/** Notices aside, since they are deleted as they are shown. */
export const everythingIn = async (store: Store) =>
  (await everything(store)).filter(({ table }) => table !== 'notices')

/** A table as the SQLite file has it, whoever owns the profile. Empty while the file is junk. */
export async function archived<T extends Table>(home: string, table: T) {
  try {
    const db = openDatabase(join(home, 'zod.sqlite'))
    return await list(createSqliteStore(db), { table, index: 'id' }).finally(() => db.close())
  } catch (error) {
    if ((error as { code?: string }).code === 'SQLITE_NOTADB') return []
    throw error
  }
}
