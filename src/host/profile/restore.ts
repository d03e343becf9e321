import type { Database } from 'better-sqlite3'
import type { Backup } from '@core/api/types'
import type { Change } from '@core/store/archive'
import { isTransient } from '@core/store/tables'
import { InputError } from '@core/util/errors'
import { isDamage, isSound, openDatabase } from '../sqlite/database'
import { clearRows, isEmpty, readRows, writeRows } from '../sqlite/rows'
import { inTransaction } from '../sqlite/statements'
import { isDamaged, type ArchiveFile } from './archive-file'
import { backUp, backupPath, backupsIn } from './backups'
import { readOwnership, setOwnership } from './owner'

/** One transaction swaps the rows. An app that owns the profile then loads them. */
export async function restore(home: string, file: ArchiveFile, name: string): Promise<Backup> {
  const backup = backupsIn(home).find((candidate) => candidate.name === name)
  if (!backup) throw new InputError(`There is no backup named "${name}".`)
  const source = openBackup(home, name)
  try {
    await keepCurrent(home, file)
    const db = file.db()
    inTransaction(db, () => {
      clearRows(db)
      writeRows(db, rowsOf(source))
      if (readOwnership(db).owner) setOwnership(db, { state: 'restored' })
    })
  } finally {
    source.close()
  }
  return backup
}

function openBackup(home: string, name: string): Database {
  try {
    const db = openDatabase(backupPath(home, name))
    if (isSound(db) && !isEmpty(db)) return db
    db.close()
  } catch (error) {
    if (!isDamage(error)) throw error
  }
  throw new InputError(`The backup ${name} is damaged, so nothing was changed. Try another.`)
}

async function keepCurrent(home: string, file: ArchiveFile): Promise<void> {
  try {
    if (!isSound(file.db())) file.setAside()
  } catch (error) {
    if (!isDamaged(error)) throw error
    file.setAside()
  }
  if (!isEmpty(file.db())) await backUp(home, file.db(), 'replaced')
}

function* rowsOf(db: Database): Generator<Change> {
  // Notices were shown when they were new.
  for (const row of readRows(db)) if (!isTransient(row.table) && row.table !== 'notices') yield row
}
