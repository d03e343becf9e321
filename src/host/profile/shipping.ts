import type { Database } from 'better-sqlite3'
import type { Ownership, Shipment } from '@core/api/types'
import type { Change } from '@core/store/archive'
import { isTransient, TABLES } from '@core/store/tables'
import { everyRow } from '@core/store/transact'
import { InputError } from '@core/util/errors'
import { setInboxLost } from '../events/listener-state'
import { openDatabase } from '../sqlite/database'
import { clearRows, writeRows } from '../sqlite/rows'
import { inTransaction } from '../sqlite/statements'
import { createSqliteStore } from '../sqlite/store'
import { readOwnership, setOwnership } from './owner'

function requireOwner(db: Database, storeId: string, state: Ownership['state']): Ownership {
  const ownership = readOwnership(db)
  if (ownership.owner !== storeId) throw new InputError('This profile is in use somewhere else.')
  if (ownership.state !== state) throw new InputError('The archive was replaced meanwhile.')
  return ownership
}

export function applyShipment(db: Database, { storeId, after, last, changes }: Shipment): void {
  inTransaction(db, () => {
    if (requireOwner(db, storeId, 'current').shipped !== after) {
      throw new InputError('These changes do not follow on from the archive.')
    }
    writeRows(db, changes)
    setOwnership(db, { shipped: last })
  })
}

/** The archive counts as lost until `finishRefill`, so an interrupted refill begins again. */
export function beginRefill(db: Database, storeId: string, rev: number): boolean {
  return inTransaction(db, () => {
    const before = readOwnership(db)
    if (before.rev !== rev) return false
    // The file is new or an older copy, and the app has no copy of the inbox.
    if (before.state === 'lost' || before.owner === storeId) setInboxLost(db, true)
    clearRows(db)
    setOwnership(db, { owner: storeId, state: 'lost' })
    return true
  })
}

export function addToRefill(db: Database, storeId: string, changes: Change[]): void {
  inTransaction(db, () => {
    requireOwner(db, storeId, 'lost')
    writeRows(db, changes)
  })
}

export function finishRefill(db: Database, storeId: string, shipped: number): void {
  inTransaction(db, () => {
    requireOwner(db, storeId, 'lost')
    setOwnership(db, { state: 'current', shipped })
  })
}

/** A takeover's last step. False when the archive changed after revision `rev` was loaded. */
export async function recordOwner(
  db: Database,
  storeId: string,
  rev: number,
  shipped: number,
): Promise<boolean> {
  const stale: Change[] = []
  for (const table of TABLES.filter(isTransient)) {
    for (const { id } of await everyRow(createSqliteStore(db), table))
      stale.push({ table, id, value: null })
  }
  return inTransaction(db, () => {
    if (readOwnership(db).rev !== rev) return false
    writeRows(db, stale)
    setOwnership(db, { owner: storeId, state: 'current', shipped })
    return true
  })
}

/** Adds rows that are not in the archive to a database of their own, which becomes a backup. */
export function addToExport(path: string, changes: Change[]): void {
  const db = openDatabase(path)
  try {
    inTransaction(db, () => writeRows(db, changes))
  } finally {
    db.close()
  }
}
