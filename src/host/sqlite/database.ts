import { existsSync, mkdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type { Database, Options } from 'better-sqlite3'
import type Sqlite from 'better-sqlite3'
import { InputError } from '@core/util/errors'
import { MIGRATIONS } from './migrations'

const BUSY_TIMEOUT_MS = 15_000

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
    useWal(db)
    db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON')
    if (version < MIGRATIONS.length) db.transaction(() => migrate(db)).immediate()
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

function migrate(db: Database): void {
  // Read again under the write lock: another process may have got here first.
  for (const sql of MIGRATIONS.slice(formatOf(db))) db.exec(sql)
  db.pragma(`user_version = ${MIGRATIONS.length}`)
}
