import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Database } from 'better-sqlite3'
import type { Backup } from '@core/api/types'
import { DISK_FULL, type Change } from '@core/store/archive'
import { DAY_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import { hasCode, openDatabase } from '../sqlite/database'
import { writeRows } from '../sqlite/rows'
import { inTransaction } from '../sqlite/statements'

const KEPT_OF_EACH_KIND = 7
const NAME = /^(daily|manual|replaced)-(\d{4}-\d\d-\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z\.sqlite$/

const folderOf = (home: string): string => join(home, 'backups')
export const backupPath = (home: string, name: string): string => join(folderOf(home), name)

// Windows allows no colon in a file's name.
const nameOf = (kind: Backup['kind'], at: number): string =>
  `${kind}-${new Date(at).toISOString().replaceAll(':', '')}.sqlite`

// A backup gets its name only once it is whole.
const partPath = (home: string, name: string): string =>
  backupPath(home, `${name}.${process.pid}.part`)

function describe(home: string, name: string): Backup | undefined {
  const [, kind, day, ...time] = NAME.exec(name) ?? []
  const file = kind && statSync(backupPath(home, name), { throwIfNoEntry: false })
  if (!file) return undefined
  const at = Date.parse(`${day}T${time.join(':')}Z`)
  return { name, kind: kind as Backup['kind'], at, bytes: file.size }
}

/** Newest first. */
export function backupsIn(home: string): Backup[] {
  const names = existsSync(folderOf(home)) ? readdirSync(folderOf(home)) : []
  return names.flatMap((name) => describe(home, name) ?? []).sort((a, b) => b.at - a.at)
}

export async function backUp(
  home: string,
  db: Database,
  kind: Backup['kind'],
  at = Date.now(),
): Promise<Backup> {
  const part = partPath(home, nameOf(kind, at))
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 })
  try {
    await db.backup(part)
  } catch (error) {
    rmSync(part, { force: true })
    throw hasCode(error, /^SQLITE_FULL/) ? new InputError(DISK_FULL) : error
  }
  return finishBackup(home, kind, at)
}

/** Adds to a backup of rows that are not in the archive. `finishBackup` completes it. */
export function addToReplaced(home: string, at: number, changes: Change[]): void {
  const db = openDatabase(partPath(home, nameOf('replaced', at)))
  try {
    inTransaction(db, () => writeRows(db, changes))
  } finally {
    db.close()
  }
}

export function finishBackup(home: string, kind: Backup['kind'], at: number): Backup {
  const name = nameOf(kind, at)
  renameSync(partPath(home, name), backupPath(home, name))
  return { name, kind, at, bytes: statSync(backupPath(home, name)).size }
}

/** Keeps the newest of each kind, and removes what an interrupted backup left behind. */
export function pruneBackups(home: string): void {
  if (!existsSync(folderOf(home))) return
  const seen = { daily: 0, manual: 0, replaced: 0 }
  for (const { kind, name } of backupsIn(home)) {
    if (++seen[kind] > KEPT_OF_EACH_KIND) rmSync(backupPath(home, name), { force: true })
  }
  for (const name of readdirSync(folderOf(home)).filter((file) => file.includes('.part'))) {
    const file = statSync(backupPath(home, name), { throwIfNoEntry: false })
    if (file && file.mtimeMs < Date.now() - DAY_MS) rmSync(backupPath(home, name), { force: true })
  }
}
