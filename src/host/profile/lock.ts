import { join } from 'node:path'
import type { Database } from 'better-sqlite3'
import { InputError } from '@core/util/errors'
import { isBusy, openSqlite } from '../sqlite/database'
import { readOnlyError } from './read-only'

export type Holder = 'app' | 'daemon'

// Long enough to wait for a command that only checks the lock.
const WAIT_MS = 1_000

const SHARE = 'BEGIN; SELECT count(*) FROM sqlite_schema'
const EXCLUDE = 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE'

/**
 * The lock is a transaction left open on an empty database. SQLite's file locks can be shared or
 * exclusive on every platform, and the system frees them however the process ends.
 */
function tryLock(
  home: string,
  statements: string,
  timeout: number,
  name = 'holder',
): Database | undefined {
  const db = openSqlite(join(home, 'run', `${name}.lock`), { timeout })
  try {
    return db.exec(statements)
  } catch (error) {
    db.close()
    if (isBusy(error)) return undefined
    throw error
  }
}

export function currentHolder(home: string): Holder | undefined {
  if (readOnlyError(home)) return undefined
  if (tryLock(home, EXCLUDE, 0)?.close()) return undefined
  return tryLock(home, SHARE, 50)?.close() ? 'daemon' : 'app'
}

/** Daemons can share a profile, but an app needs it alone. Returns a function that unlocks it. */
export function lockProfile(home: string, holder: Holder): () => void {
  const readOnly = readOnlyError(home)
  if (readOnly) throw readOnly
  const lock = tryLock(home, holder === 'app' ? EXCLUDE : SHARE, WAIT_MS)
  if (lock) return () => void lock.close()
  throw new InputError(
    holder === 'app' && currentHolder(home) === 'daemon'
      ? `\`zod daemon\` is running on this profile (${home}). \`zod web\` opens its app. To use this one, stop the daemon first.`
      : `Zod is already open on this profile (${home}), as the desktop app or \`zod web\`. Quit it first.`,
  )
}

/** For a job that only one of a profile's daemons may do. Undefined if another has it. */
export function tryNamedLock(home: string, name: string, waitMs = 0): (() => void) | undefined {
  const lock = tryLock(home, EXCLUDE, waitMs, name)
  return lock && (() => void lock.close())
}

export const lockListeners = (home: string): (() => void) | undefined =>
  tryNamedLock(home, 'listeners')
