import type { Database } from 'better-sqlite3'
import type { Ownership, Shipment } from '@core/api/types'
import type { Change } from '@core/store/archive'
import { isTransient, TABLES } from '@core/store/tables'
import { InputError } from '@core/util/errors'
import { clearRows, writeRows } from '../sqlite/rows'
import { inTransaction, sql } from '../sqlite/statements'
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
    if (readOwnership(db).rev !== rev) return false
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
export function recordOwner(db: Database, storeId: string, rev: number, shipped: number): boolean {
  return inTransaction(db, () => {
    if (readOwnership(db).rev !== rev) return false
    for (const table of TABLES.filter(isTransient)) {
      const ids = sql<string>(db, "SELECT value ->> 'id' FROM rows WHERE key GLOB ?")
      const held = ids.pluck().all(`${table} *`)
      writeRows(
        db,
        held.map((id) => ({ table, id, value: null })),
      )
    }
    setOwnership(db, { owner: storeId, state: 'current', shipped })
    return true
  })
}
