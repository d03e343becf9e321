import { DAY_MS } from '@core/schedule/units'
import { isSound } from '../sqlite/database'
import { isEmpty } from '../sqlite/rows'
import { sql } from '../sqlite/statements'
import { damagedArchive, type ArchiveFile } from './archive-file'
import { backUp, backupsIn, pruneBackups } from './backups'
import { readOwnership } from './owner'

const KEEP_ACTIONS_MS = 90 * DAY_MS

/** Does its work once a day, however often it is called. */
export async function keepHouse(home: string, file: ArchiveFile, now: number): Promise<void> {
  const today = new Date(now).toDateString()
  const done = backupsIn(home).some(
    ({ kind, at }) => kind === 'daily' && new Date(at).toDateString() === today,
  )
  const db = file.db()
  // A backup of a lost or damaged archive would push a good one out.
  if (done || isEmpty(db) || readOwnership(db).state === 'lost') return
  if (!isSound(db)) throw damagedArchive(home)
  // Words of deleted rows match nothing, but stay in the file until this merge. Erasing them with
  // each delete instead costs milliseconds a row in a large profile.
  db.exec("INSERT INTO search (search) VALUES ('optimize')")
  await backUp(home, db, 'daily', now)
  pruneBackups(home)
  // An action that was cut off keeps its row: without one it would pass for never begun.
  sql(db, 'DELETE FROM actions WHERE started_at < ? AND result IS NOT NULL').run(
    now - KEEP_ACTIONS_MS,
  )
}
