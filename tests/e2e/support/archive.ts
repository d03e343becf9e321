import { join } from 'node:path'
import type { Store } from '@core/store/port'
import { createSqliteStore, openDatabase } from '@host/sqlite'
import { everything } from '../../store/everything'

/** Notices aside, since they are deleted as they are shown. */
export const everythingIn = async (store: Store) =>
  (await everything(store)).filter(({ table }) => table !== 'notices')

/** What the SQLite file holds, whoever owns the profile. Empty while the file is junk. */
export async function everythingArchived(home: string) {
  try {
    const db = openDatabase(join(home, 'zod.sqlite'))
    return await everythingIn(createSqliteStore(db)).finally(() => db.close())
  } catch (error) {
    if ((error as { code?: string }).code === 'SQLITE_NOTADB') return []
    throw error
  }
}
