import { rmSync } from 'node:fs'
import type { Database } from 'better-sqlite3'
import type { Ownership } from '@core/api/types'
import { replaceFileSync } from '../base/atomic-file'
import { ownerPath, readLine } from '../base/paths'
import { sql } from '../sqlite/statements'

export function readOwnership(db: Database): Ownership {
  return sql(db, 'SELECT owner, state, shipped, rev FROM profile').get() as Ownership
}

export function setOwnership(db: Database, change: Partial<Omit<Ownership, 'rev'>>): void {
  const { owner, state, shipped } = { ...readOwnership(db), ...change }
  sql(db, 'UPDATE profile SET owner = ?, state = ?, shipped = ?').run(owner, state, shipped)
}

/**
 * The owner's name is also kept beside the archive. Without it, a command run after the archive
 * was deleted would begin a new profile, and the app would then load that over the user's data.
 */
export function noteOwner(home: string, owner: string | null): void {
  if (owner === null) rmSync(ownerPath(home), { force: true })
  else if (notedOwner(home) !== owner) replaceFileSync(ownerPath(home), owner)
}

export function notedOwner(home: string): string | undefined {
  return readLine(ownerPath(home))
}
