import { setImmediate } from 'node:timers/promises'
import type { Database } from 'better-sqlite3'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { dayOf } from '@core/util/format'
import { createMutex } from '@core/util/mutex'
import { compactDatabase } from '../sqlite/compact'
import { isEmpty } from '../sqlite/rows'
import { sql } from '../sqlite/statements'
import { pruneUndo } from '../tools/undo'
import type { ArchiveFile } from './archive-file'
import { backupFolder, backupsIn, pruneBackups, removeOldParts } from './backup-files'
import { backUp, keepLeftovers, requireSound, withArchiveJobs, type BackupContext } from './backups'
import { readOwnership } from './owner'
import { copyToSecondFolder } from './second-folder'

const KEEP_ACTIONS_MS = 90 * DAY_MS
const ACTIONS_AT_ONCE = 200

/** Checks the file once after starting. The rest is done once a day, however often it is asked. */
export function createHousekeeping(
  context: BackupContext,
  file: ArchiveFile,
): (now: number) => Promise<void> {
  const { home } = context
  const oneAtATime = createMutex()
  let checkedOn: string | undefined
  let reportedOn: string | undefined

  async function housekeep(now: number): Promise<void> {
    // A backup of an empty or lost archive would push a good one out.
    if (isEmpty(file.db()) || readOwnership(file.db()).state === 'lost') return
    const today = dayOf(now)
    const dailies = backupsIn(home).filter(({ kind }) => kind === 'daily')
    const isDue = !dailies.some(({ at }) => dayOf(at) === today)

    if (isDue || checkedOn === undefined) {
      await withArchiveJobs(context, 'The daily backup', async (jobs) => {
        if (checkedOn !== today) await requireSound(jobs)
        checkedOn = today
        if (!isDue) return
        // Counted from the oldest backup, so that it takes days of a wrong clock to move it.
        const oldestAt = dailies.at(-1)?.at
        if (oldestAt) await pruneActions(file.db(), Math.min(now, oldestAt) - KEEP_ACTIONS_MS)
        await compactDatabase(file.db())
        await backUp(jobs, 'daily', now)
        await pruneBackups(backupFolder(home), now)
        await keepLeftovers(jobs)
        await removeOldParts(home)
        await pruneUndo(home, now)
      })
    }

    // Tried each time, since its disk may be back, but reported once a day.
    const problem = await copyToSecondFolder(home, now)
    if (!problem || reportedOn === today) return
    reportedOn = today
    throw new InputError(`${problem} Today's backup is in the profile.`)
  }

  return (now) => oneAtATime(() => housekeep(now))
}

async function pruneActions(db: Database, before: number): Promise<void> {
  // Move the mark first, so that a pruned action is never taken for one that did not begin.
  sql(db, 'UPDATE action_record SET complete_since = max(complete_since, ?)').run(before)
  for (let after = 0; db.open; await setImmediate()) {
    const last = sql<number | null>(
      db,
      'SELECT max(rowid) FROM (SELECT rowid FROM actions WHERE rowid > ? ORDER BY rowid LIMIT ?)',
    )
      .pluck()
      .get(after, ACTIONS_AT_ONCE)
    if (!last) return
    sql(
      db,
      'DELETE FROM actions WHERE rowid > ? AND rowid <= ? AND started_at < ? AND result IS NOT NULL',
    ).run(after, last, before)
    after = last
  }
}
