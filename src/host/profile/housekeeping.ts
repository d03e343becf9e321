import type { Database } from 'better-sqlite3'
import { DAY_MS } from '@core/util/clock'
import { compactDatabase } from '../sqlite/compact'
import { isSound } from '../sqlite/database'
import { isEmpty } from '../sqlite/rows'
import { sql } from '../sqlite/statements'
import { damagedArchive, type ArchiveFile } from './archive-file'
import { backUp, backupsIn, pruneBackups } from './backups'
import { readOwnership } from './owner'

const KEEP_ACTIONS_MS = 90 * DAY_MS

const sameDay = (a: number, b: number): boolean =>
  new Date(a).toDateString() === new Date(b).toDateString()

/** Checks the file once after starting. The rest is done once a day, however often it is asked. */
export function createHousekeeping(
  home: string,
  file: ArchiveFile,
): (now: number) => Promise<void> {
  let checked = false
  return async (now) => {
    const due = !backupsIn(home).some(({ kind, at }) => kind === 'daily' && sameDay(at, now))
    const db = file.db()
    // A backup of a damaged or lost archive would push a good one out.
    if ((due || !checked) && !isSound(db)) throw damagedArchive(home)
    checked = true
    if (!due || isEmpty(db) || readOwnership(db).state === 'lost') return
    tidy(db, now)
    await compactDatabase(db)
    await backUp(home, db, 'daily', now)
    pruneBackups(home)
  }
}

function tidy(db: Database, now: number): void {
  // Move the mark first, so that a pruned action is never taken for one that did not begin.
  const oldest = now - KEEP_ACTIONS_MS
  sql(db, 'UPDATE action_record SET complete_since = max(complete_since, ?)').run(oldest)
  sql(db, 'DELETE FROM actions WHERE started_at < ? AND result IS NOT NULL').run(oldest)
}
