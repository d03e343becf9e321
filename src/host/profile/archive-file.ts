import { existsSync, renameSync, rmSync, statSync, truncateSync, type BigIntStats } from 'node:fs'
import type { Database } from 'better-sqlite3'
import type { Store } from '@core/store/port'
import { InputError } from '@core/util/errors'
import type { HostOptions } from '../base/context'
import { archivePath, archiveIdPath, readLine } from '../base/paths'
import { replaceFileSync } from '../base/atomic-file'
import { hasCode, isDamage, openDatabase } from '../sqlite/database'
import { createSqliteStore } from '../sqlite/store'
import { backupsIn } from './backup-files'
import { notedOwner, readOwnership, setOwnership } from './owner'
import { openReadOnlyCopy, readOnlyError } from './read-only'

const AWAITS_APP =
  "This profile's archive was lost, and the app has not filled it again yet. Start Zod to do that."

// A burst of runs reads thousands of times a second. Each commit is checked regardless.
const RECHECK_MS = 1
const SWAP_WAIT_MS = 2_000

type Harm = 'is damaged' | 'is missing' | 'is empty' | 'was replaced while Zod was using it'

class DamagedArchive extends InputError {}

/** The profile's SQLite file, opened on first use. */
export interface ArchiveFile {
  /** Follows a restore. Throws if the file has been deleted, emptied, damaged or replaced. */
  db(): Database
  /** The same, but refuses a lost archive, which would look like an empty profile. */
  whole(): Database
  /** Looks at the file now, however recently that was done. */
  follow(): void
  /** Whether this connection's file has given way to another. */
  isReplaced(db: Database): boolean
  /** Gives SQLite's error a message that names the cause and the cure. */
  explain(error: unknown): unknown
  /** Keeps a damaged file under another name, so that the next use begins a new one. */
  setAside(): void
  close(): void
}

interface Options extends Pick<HostOptions, 'home' | 'log'> {
  /** An app has a copy of its own, so it begins a new file where others refuse to go on. */
  forApp?: boolean
  /** `unlinked` is the connection to a file that is whole, but no longer has its name. */
  onLost?(harm: Harm, unlinked?: Database): void
}

interface Opened {
  db: Database
  /** Absent for the copy of a read-only profile, which nothing else can change. */
  seen?: { stat: BigIntStats; rev: number }
  harm?: Harm
}

export function createArchiveFile({ home, log, forApp, onLost }: Options): ArchiveFile {
  const path = archivePath(home)
  let current: Opened | undefined
  let checkedAt = -Infinity
  const replaced = new WeakSet<Database>()

  function db(): Database {
    if (performance.now() - checkedAt >= RECHECK_MS) follow()
    current ??= open(home, forApp ? log.warn : undefined)
    if (current.harm) throw damagedArchive(home, current.harm)
    return current.db
  }

  function follow(): void {
    checkedAt = performance.now()
    if (!current?.seen || current.db.inTransaction) return
    const stat = statArchive(home)
    if (stat?.ino !== current.seen.stat.ino) {
      if (stat && readLine(archiveIdPath(home)) === String(stat.ino)) {
        replaced.add(current.db)
        close()
      } else lose(stat ? 'was replaced while Zod was using it' : 'is missing', current.db)
    } else if (stat.size === 0n) lose('is empty')
    else if (stat.mtimeNs !== current.seen.stat.mtimeNs && !current.harm) {
      // Usually a checkpoint. If something else wrote there, SQLite's cache would hide it.
      try {
        const { rev } = readOwnership(current.db.exec('PRAGMA shrink_memory'))
        if (rev < current.seen.rev) lose('was replaced while Zod was using it')
        else current.seen = { stat, rev }
      } catch (error) {
        if (!isDamage(error)) throw error
        lose('is damaged')
      }
    }
  }

  function lose(harm: Harm, unlinked?: Database): void {
    if (!current || current.harm) return
    current.harm = harm
    replaced.add(current.db)
    try {
      // SQLite would apply a log that is left behind to whichever file gets the name next.
      unlinked?.pragma('wal_checkpoint(TRUNCATE)')
    } finally {
      if (!forApp) onLost?.(harm, unlinked)
      else if (unlinked) close()
      else setAside()
    }
  }

  function setAside(): void {
    close()
    const aside = damagedPath(home, Date.now())
    moveDatabase(path, aside)
    log.warn(`The archive was damaged. It is kept as ${aside}.`)
  }

  function close(): void {
    const stat = current?.seen && statArchive(home)
    const isEmptied = stat?.size === 0n && stat.ino === current?.seen?.stat.ino
    current?.db.close()
    current = undefined
    // Closing writes the log's pages to the file, which would then pass for a whole archive.
    if (isEmptied) truncateSync(path)
  }

  return {
    db,
    follow,
    isReplaced: (connection) => replaced.has(connection),
    setAside,
    close,
    whole() {
      if (readOwnership(db()).state === 'lost') throw new InputError(AWAITS_APP)
      return db()
    },
    explain(error) {
      if (hasCode(error, /^(SQLITE_READONLY|SQLITE_CANTOPEN|EACCES|EPERM|EROFS)/)) {
        return readOnlyError(home) ?? error
      }
      if (!isDamage(error)) return error
      if (!forApp) lose('is damaged')
      return damagedArchive(home)
    },
  }
}

/** A store whose commit counts only if it went into the file that is the archive now. */
export function createArchiveStore(file: ArchiveFile, db: () => Database): Store {
  const reader = createSqliteStore(db)
  const explain = (error: unknown): never => {
    throw file.explain(error)
  }
  return {
    get: (table, id) => reader.get(table, id).catch(explain),
    scan: (scan) => reader.scan(scan).catch(explain),
    async commit(batch) {
      const target = db()
      const committed = await createSqliteStore(target)
        .commit(batch)
        .catch((error: unknown): false => (file.isReplaced(target) ? false : explain(error)))
      file.follow()
      if (!file.isReplaced(target)) return committed
      // This throws if the archive is lost. After a restore, the transaction runs again.
      db()
      return false
    },
  }
}

/** Only ever stat the file: closing any descriptor of it would drop SQLite's locks on it. */
export function statArchive(home: string): BigIntStats | undefined {
  const look = (): BigIntStats | undefined =>
    statSync(archivePath(home), { bigint: true, throwIfNoEntry: false })
  let stat = look()
  for (let waitedMs = 0; !stat && waitedMs < SWAP_WAIT_MS; waitedMs++) {
    if (!existsSync(incomingPath(home))) return look()
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)
    stat = look()
  }
  return stat
}

/** While this exists, a missing archive is only between two renames of `swapArchive`. */
const incomingPath = (home: string): string => `${archivePath(home)}.incoming`

/** Makes the closed file `next` the archive. Processes that have the old one open will follow. */
export function swapArchive(home: string, next: string, aside: string): void {
  const incoming = incomingPath(home)
  renameSync(next, incoming)
  try {
    replaceFileSync(archiveIdPath(home), String(statSync(incoming, { bigint: true }).ino))
    moveDatabase(archivePath(home), aside)
    renameSync(incoming, archivePath(home))
  } finally {
    rmSync(incoming, { force: true })
  }
}

export const damagedPath = (home: string, at: number): string =>
  `${archivePath(home)}.damaged-${at}`

const PARTS = ['', '-wal', '-shm']

function moveDatabase(from: string, to: string): void {
  for (const part of PARTS) if (existsSync(from + part)) renameSync(from + part, to + part)
}

export const filesOfDatabase = (path: string): string[] => PARTS.map((part) => path + part)

export const isDamaged = (error: unknown): boolean =>
  error instanceof DamagedArchive || isDamage(error)

/** With `onNewFile`, a lost file is begun anew. */
function open(home: string, onNewFile?: (message: string) => void): Opened {
  // The id is read first, because it is written only once there is a file.
  const expected = readLine(archiveIdPath(home)) !== undefined
  const before = statArchive(home)
  if (expected && !before?.size && !notedOwner(home)) {
    const error = damagedArchive(home, before ? 'is empty' : 'is missing')
    if (!onNewFile) throw error
    onNewFile(error.message)
  }

  let db: Database | undefined
  try {
    const readOnly = readOnlyError(home)
    if (readOnly && !before?.size) throw readOnly
    if (readOnly) return { db: openReadOnlyCopy(home) }

    db = openDatabase(archivePath(home))
    const { owner, rev } = readOwnership(db)
    const stat = statArchive(home)
    if (!stat || (before && before.ino !== stat.ino)) {
      db.close()
      return open(home, onNewFile)
    }
    const noted = owner === null && rev === 0 && notedOwner(home)
    if (noted) setOwnership(db, { owner: noted, state: 'lost' })
    if (!expected) replaceFileSync(archiveIdPath(home), String(stat.ino))
    return { db, seen: { stat, rev } }
  } catch (error) {
    db?.close()
    throw isDamage(error) ? damagedArchive(home) : error
  }
}

export function damagedArchive(home: string, harm: Harm = 'is damaged'): InputError {
  return new DamagedArchive(`${archivePath(home)} ${harm}. ${cureFor(home, harm)}`)
}

function cureFor(home: string, harm: Harm): string {
  if (notedOwner(home)) return 'Start Zod, which fills it again from its own copy.'
  const backups = backupsIn(home)
  const newest = backups.find(({ at }) => at <= Date.now()) ?? backups[0]
  return [
    harm === 'was replaced while Zod was using it' &&
      'Zod stopped, since an older file would run tasks a second time. Start it again to use this one.',
    newest
      ? `\`zod backup restore ${newest.name}\` brings back the newest backup, and \`zod backup list\` shows them all.`
      : 'The profile holds no backup. If you have one in a second folder, `zod backup folder PATH` finds it, and `zod backup restore NAME` brings it back.',
    (harm === 'is missing' || harm === 'is empty') &&
      `To start with an empty profile instead, delete ${archiveIdPath(home)}.`,
  ]
    .filter(Boolean)
    .join(' ')
}
