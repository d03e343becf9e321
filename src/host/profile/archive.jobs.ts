// Whatever reads or writes a whole archive. It runs in a process of its own, so no task waits.
import { closeSync, createReadStream, fdatasyncSync, openSync, rmSync } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { createGunzip, createGzip } from 'node:zlib'
import type { Database } from 'better-sqlite3'
import type { Ownership } from '@core/api/types'
import { carrySpend, settleRestored } from '@core/transfer/restore'
import { InputError, messageOf } from '@core/util/errors'
import { dayOf } from '@core/util/format'
import { archivePath } from '../base/paths'
import { carryInbox } from '../events/inbox'
import { hasCode, isBusy, isDamage, isSound, openDatabase, openSqlite } from '../sqlite/database'
import { isEmpty } from '../sqlite/rows'
import { createSqliteStore } from '../sqlite/store'
import { filesOfDatabase, statArchive, swapArchive } from './archive-file'
import { BIG_CHUNKS, partPath, SYNC_EVERY_BYTES, writeWhole } from './backup-files'
import { notedOwner, readOwnership, setOwnership } from './owner'

const AS_IT_IS = { fileMustExist: true, timeout: 15_000 }
// Higher levels take several times as long, and save about a tenth more.
const GZIP_LEVEL = 2

export function check(path: string): boolean {
  const db = openSqlite(path, AS_IT_IS)
  try {
    return isSound(db)
  } finally {
    db.close()
  }
}

/** Writes a compressed copy of a database as it is at one moment. Others can write meanwhile. */
export async function pack(source: string, target: string): Promise<void> {
  const snapshot = partPath(target)
  const db = openSqlite(source, AS_IT_IS)
  try {
    // Outside a transaction, each commit of another process would start the copy again.
    db.exec('BEGIN; SELECT count(*) FROM sqlite_schema')
    await copyDatabase(db, snapshot)
    db.close()
    await pipeline(
      createReadStream(snapshot, BIG_CHUNKS),
      createGzip({ ...BIG_CHUNKS, level: GZIP_LEVEL }),
      (chunks) => writeWhole(target, chunks),
    )
  } finally {
    db.close()
    for (const file of filesOfDatabase(snapshot)) rmSync(file, { force: true })
  }
}

async function copyDatabase(db: Database, target: string): Promise<void> {
  const pagesAtOnce = SYNC_EVERY_BYTES / (db.pragma('page_size', { simple: true }) as number)
  const file = openSync(target, 'wx', 0o600)
  try {
    await db.backup(target, {
      progress() {
        fdatasyncSync(file)
        return pagesAtOnce
      },
    })
  } finally {
    closeSync(file)
  }
}

/** Makes a database in today's format of a backup. False if the backup is damaged. */
export async function unpack(backup: string, target: string): Promise<boolean> {
  try {
    const bytes = createReadStream(backup, BIG_CHUNKS)
    if (!backup.endsWith('.gz')) await writeWhole(target, bytes)
    else await pipeline(bytes, createGunzip(BIG_CHUNKS), (chunks) => writeWhole(target, chunks))
    const db = openDatabase(target)
    try {
      return isSound(db) && !isEmpty(db)
    } finally {
      db.close()
    }
  } catch (error) {
    if (isDamage(error) || hasCode(error, /^Z_/)) return false
    throw error instanceof InputError
      ? new InputError(error.message.replace(target, backup))
      : error
  }
}

export interface Swap {
  home: string
  /** The unpacked backup. */
  next: string
  backupAt: number
  /** The archive's inode, if it has been checked and is sound. */
  soundInode: bigint | undefined
  /** Where the archive goes. */
  aside: string
  now: number
}

/**
 * Settles the unpacked backup against the archive, and puts it in the archive's place. The archive's
 * write lock is held for that long, so nothing can run unseen in between. Returns notes for the user.
 */
export async function swap(options: Swap): Promise<{ notes: string[]; wasEmpty: boolean }> {
  const { home, backupAt, soundInode, aside } = options
  const startedAt = performance.now()
  const next = openDatabase(options.next)
  const restored = createSqliteStore(next)
  let old: Database | undefined
  /** A damaged archive is read as far as it goes. */
  async function ifReadable<T>(read: (db: Database) => T | Promise<T>): Promise<T | undefined> {
    try {
      if (statArchive(home)?.size) return await read((old ??= openDatabase(archivePath(home))))
    } catch (error) {
      if (isBusy(error))
        throw new InputError('Something else is writing to the profile. Try again.')
      if (soundInode !== undefined) throw error
    }
    return undefined
  }
  const keepSpend = (from: number): Promise<boolean | undefined> =>
    ifReadable((db) => carrySpend(restored, createSqliteStore(db), dayOf(from)).then(() => true))

  try {
    setOwnership(next, { owner: null, state: 'current', shipped: 0 })
    await keepSpend(backupAt)

    await ifReadable((db) => db.exec('BEGIN IMMEDIATE'))
    if (soundInode !== undefined && statArchive(home)?.ino !== soundInode) {
      throw new InputError('Another backup was restored meanwhile, so this one was not.')
    }
    const now = options.now + Math.ceil(performance.now() - startedAt)
    const ownership = await ifReadable(readOwnership)
    const wasEmpty = soundInode !== undefined && !!old && isEmpty(old)
    const canTell = soundInode !== undefined && !wasEmpty && ownership?.state !== 'lost'
    continueFrom(next, ownership)
    const knowsSpend = (await keepSpend(options.now)) && canTell
    const notes = await settleRestored(
      restored,
      canTell && old ? createSqliteStore(old) : undefined,
      now,
    )
    notes.push(...carryInbox(next, canTell ? old : undefined, now))
    if (!knowsSpend) {
      notes.push(
        "What was spent after the backup is not known, so today's budgets may allow it again.",
      )
    }
    const owner = ownership?.owner ?? notedOwner(home)
    if (owner) setOwnership(next, { owner, state: 'restored', shipped: ownership?.shipped ?? 0 })
    // The backup's record of actions ends where the backup does.
    next.prepare('UPDATE action_record SET complete_since = ?').run(now)
    next.close()

    // Windows cannot rename a file that is open, which also means that nobody else is writing.
    if (process.platform === 'win32') old?.close()
    try {
      swapArchive(home, options.next, aside)
    } catch (error) {
      if (!hasCode(error, /^(EBUSY|EPERM)$/)) throw error
      throw new InputError(
        `The archive is in use, so nothing was changed. Stop \`zod daemon\` and try again. (${messageOf(error)})`,
      )
    }
    return { notes, wasEmpty }
  } finally {
    next.close()
    old?.close()
  }
}

/** Revisions are never used twice, so nothing that was read before the restore can be committed. */
function continueFrom(next: Database, old: Ownership | undefined): void {
  next.prepare('UPDATE profile SET rev = max(rev, ?) + 1').run(old?.rev ?? 0)
}
