import { existsSync, renameSync, rmSync, statSync } from 'node:fs'
import type { Database } from 'better-sqlite3'
import { InputError } from '@core/util/errors'
import type { HostOptions } from '../base/context'
import { isDamage, openDatabase } from '../sqlite/database'
import { archivePath } from '../base/paths'
import { notedOwner, readOwnership, setOwnership } from './owner'

const AWAITS_APP =
  "This profile's archive was lost, and the app has not filled it again yet. Start Zod to do that."

class DamagedArchive extends InputError {}

/** The profile's SQLite file, opened on first use. */
export interface ArchiveFile {
  db(): Database
  /** The same, but refuses a lost archive, which would look like an empty profile. */
  whole(): Database
  /** Closes the file if it was deleted or replaced while open. */
  follow(): void
  /** Keeps a damaged file under another name, so that the next use begins a new one. */
  setAside(): void
  close(): void
}

export function createArchiveFile({ home, log }: Pick<HostOptions, 'home' | 'log'>): ArchiveFile {
  const path = archivePath(home)
  // Only ever stat it: closing any descriptor of the file would drop SQLite's locks on it.
  const inode = (): bigint | undefined =>
    statSync(path, { bigint: true, throwIfNoEntry: false })?.ino
  let current: { db: Database; inode: bigint | undefined } | undefined

  const db = (): Database => (current ??= { db: open(home), inode: inode() }).db

  function close(): void {
    current?.db.close()
    current = undefined
  }

  return {
    db,
    close,
    whole() {
      if (readOwnership(db()).state === 'lost') throw new InputError(AWAITS_APP)
      return db()
    },
    follow() {
      if (current && current.inode !== inode()) close()
    },
    setAside() {
      close()
      const aside = `${path}.damaged-${Date.now()}`
      if (existsSync(`${path}-wal`)) renameSync(`${path}-wal`, `${aside}-wal`)
      rmSync(`${path}-shm`, { force: true })
      if (existsSync(path)) renameSync(path, aside)
      log.warn(`The archive was damaged. It is kept as ${aside}.`)
    },
  }
}

export const isDamaged = (error: unknown): boolean =>
  error instanceof DamagedArchive || isDamage(error)

function open(home: string): Database {
  let db: Database | undefined
  try {
    db = openDatabase(archivePath(home))
    const { owner, rev } = readOwnership(db)
    const noted = owner === null && rev === 0 && notedOwner(home)
    if (noted) setOwnership(db, { owner: noted, state: 'lost' })
    return db
  } catch (error) {
    db?.close()
    throw isDamage(error) ? damagedArchive(home) : error
  }
}

export function damagedArchive(home: string): DamagedArchive {
  const cure = notedOwner(home)
    ? 'Start Zod, which fills it again from its own copy.'
    : '`zod backup list` shows the backups, and `zod backup restore NAME` brings one back.'
  return new DamagedArchive(`${archivePath(home)} is damaged. ${cure}`)
}
