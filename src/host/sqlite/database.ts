import { existsSync, mkdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { Database, Options } from 'better-sqlite3'
import type Sqlite from 'better-sqlite3'
import { InputError } from '@core/util/errors'
import { MIGRATIONS } from './migrations'

const BUSY_TIMEOUT_MS = 15_000
const MAX_IDLE_WAL_BYTES = 8_000_000

export function hasCode(error: unknown, code: RegExp): boolean {
  return error instanceof Error && 'code' in error && code.test(String(error.code))
}

export const isDamage = (error: unknown): boolean => hasCode(error, /^SQLITE_(CORRUPT|NOTADB)/)
export const isBusy = (error: unknown): boolean => hasCode(error, /^SQLITE_BUSY/)

/** Opens any SQLite file as it is. */
export function openSqlite(file: string, options: Options): Database {
  const load = createRequire(import.meta.url)
  // The prebuilt binary needs N-API 10. Below that it kills the process instead of throwing.
  if (Number(process.versions.napi) < 10) {
    const folder = dirname(load.resolve('better-sqlite3/package.json'))
    if (!existsSync(join(folder, 'build/Release/better_sqlite3.node'))) {
      throw new InputError(
        `SQLite has to be compiled for Node ${process.versions.node}. Install a C++ compiler, ` +
          "make and Python, then run `npm rebuild` in Zod's folder. Node 22.14 and later need neither.",
      )
    }
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  return new (load('better-sqlite3') as typeof Sqlite)(file, options)
}

/** Opens or creates a profile's file, and brings its format up to date. */
export function openDatabase(file: string): Database {
  const db = openSqlite(file, { timeout: BUSY_TIMEOUT_MS })
  try {
    const version = formatOf(db)
    // This only takes effect in a file that is still empty.
    if (version === 0) db.pragma('auto_vacuum = FULL')
    useWal(db)
    db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON')
    db.pragma(`journal_size_limit = ${MAX_IDLE_WAL_BYTES}`)
    if (version < MIGRATIONS.length) upgrade(db)
    return db
  } catch (error) {
    db.close()
    throw error
  }
}

/** Reads the whole file. Damage past the first page shows no other way until it is met. */
export function isSound(db: Database): boolean {
  try {
    return db.pragma('quick_check(1)', { simple: true }) === 'ok'
  } catch (error) {
    if (isDamage(error)) return false
    throw error
  }
}

function formatOf(db: Database): number {
  const version = db.pragma('user_version', { simple: true }) as number
  if (version <= MIGRATIONS.length) return version
  throw new InputError(
    `${db.name} was written by a newer Zod (format ${version}; this one reads up to ` +
      `${MIGRATIONS.length}). Update Zod to open it. The file has not been changed.`,
  )
}

/** SQLite does not wait its turn for this switch, and processes may create a file together. */
function useWal(db: Database): void {
  const giveUpAt = Date.now() + BUSY_TIMEOUT_MS
  for (;;) {
    try {
      db.pragma('journal_mode = WAL')
      return
    } catch (error) {
      if (!isBusy(error) || Date.now() > giveUpAt) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
    }
  }
}

function upgrade(db: Database): void {
  try {
    db.transaction(() => migrate(db)).immediate()
  } catch (error) {
    if (!hasCode(error, /^SQLITE_FULL/)) throw error
    throw new InputError(
      `${db.name} has to be converted for this version of Zod, and the disk is too full for that. Free about twice its size. The file has not been changed.`,
    )
  }
  enableAutoVacuum(db)
}

/** From then on, each commit gives its freed pages back. An older file has to be rewritten for it. */
function enableAutoVacuum(db: Database): void {
  if (db.pragma('auto_vacuum', { simple: true }) !== 0) return
  try {
    db.exec('PRAGMA auto_vacuum = FULL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)')
  } catch (error) {
    // The file works as it is, and still reuses its free pages.
    if (!hasCode(error, /^SQLITE_(FULL|BUSY)/)) throw error
  }
}

function migrate(db: Database): void {
  // Read again under the write lock: another process may have got here first.
  for (const sql of MIGRATIONS.slice(formatOf(db))) db.exec(sql)
  db.pragma(`user_version = ${MIGRATIONS.length}`)
}
