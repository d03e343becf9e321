import type { Database } from 'better-sqlite3'
import type { Table } from '@core/schema'
import type { ServerEvent } from '@core/runner/thin-client'
import type { Change } from '@core/store/archive'
import { keyRange, type Scan } from '@core/store/port'
import { indexKeys, isTransient } from '@core/store/tables'
import type { Host } from '@host/host'
import { readOwnership } from '@host/profile/owner'

type StoreEvent = Extract<ServerEvent, { type: 'changes' | 'reload' }>

/**
 * Reports this process's commits as they happen. Another process leaves no list of what it changed,
 * only a gap in the revisions, so that is a `reload`. Returns the function that looks for one.
 */
export function followStore(host: Host, report: (event: StoreEvent) => void): () => void {
  let db: Database = host.context.db()
  let { rev: seen } = readOwnership(db)
  let hasGap = false

  host.onCommit((writes, rev) => {
    hasGap ||= rev !== seen + 1
    seen = rev
    report({ type: 'changes', rev, changes: writes.filter(({ table }) => !isTransient(table)) })
  })
  return () => {
    // A restore puts another file in its place.
    const current = host.context.db()
    const { rev } = readOwnership(current)
    const hasMissed = hasGap || current !== db || rev !== seen
    ;[db, seen, hasGap] = [current, rev, false]
    if (hasMissed) report({ type: 'reload' })
  }
}

/** Their rows are large, and never move to another run or session. */
const isBulky = (table: Table): boolean => table === 'steps' || table === 'messages'

export interface Interest {
  note<T extends Table>(scan: Scan<T>): void
  covers(change: Change): boolean
}

/** Spares a phone the steps and messages of all that it has not opened. */
export function createInterest(): Interest {
  const prefixes = new Set<string>()
  return {
    note(scan) {
      if (isBulky(scan.table)) prefixes.add(keyRange({ ...scan, from: undefined }).lower)
    },
    covers({ table, value }) {
      if (!value || !isBulky(table)) return true
      return indexKeys(table, value).some((key) => [...prefixes].some((p) => key.startsWith(p)))
    },
  }
}
