import type { ServerEvent } from '@core/runner/thin-client'
import type { Table } from '@core/schema'
import type { Change } from '@core/store/archive'
import type { Row, Scan, Store } from '@core/store/port'
import { newId } from '@core/util/ids'
import { SMALL_TABLES } from '../state/document'
import { createFeed } from '../state/feed'
import type { Connection } from '../state/server'

const CACHED: readonly Table[] = [...SMALL_TABLES, 'sessions']

export interface RemoteStore {
  store: Store
  hear(event: Extract<ServerEvent, { type: 'changes' | 'reload' }>): void
  /** Resolves once the page shows all that it has been told of. */
  pull(): Promise<void>
}

/** The daemon's store, and the feed of its changes into the page. */
export function createRemoteStore(connection: () => Connection): RemoteStore {
  // A transaction reads row after row, and each would be a round trip. A row that is out of date
  // here only makes the commit fail, and the transaction then runs again with none.
  const known = new Map<string, Row | undefined>()
  let unheard: Change[] | 'pruned' = 'pruned'

  const feed = createFeed(
    {
      lastChange: async () => ((unheard = []), 0),
      async changesAfter() {
        const changes = unheard
        if (changes === 'pruned') return changes
        unheard = []
        return { last: 0, changes }
      },
    },
    Promise.resolve(null),
  )

  function remember(table: Table, id: string, row: Row | undefined): void {
    if (CACHED.includes(table)) known.set(`${table}/${id}`, row)
  }

  const store: Store = {
    async get<T extends Table>(table: T, id: string) {
      const key = `${table}/${id}`
      const row = known.has(key) ? known.get(key) : await connection().call('get', table, id)
      if (!known.has(key)) remember(table, id, row)
      // The page's lists hold the same object, and a caller may change its copy.
      return structuredClone(row) as Row<T> | undefined
    },
    async scan<T extends Table>(scan: Scan<T>) {
      const rows = await connection().call('scan', scan as unknown as Scan)
      for (const row of rows) remember(scan.table, row.value.id, row)
      return rows as Row<T>[]
    },
    async commit(batch) {
      const id = { sentAt: connection().now(), nonce: newId() }
      const committed = await connection().call('commit', batch, id)
      // Its changes came ahead of the answer, so this takes no round trip.
      if (committed) await feed.pull()
      else known.clear()
      return committed
    },
  }

  return {
    store,
    pull: feed.pull,
    hear(event) {
      if (event.type === 'reload') {
        known.clear()
        unheard = 'pruned'
      } else {
        for (const { table, id, value } of event.changes)
          remember(table, id, value ? { rev: event.rev, value } : undefined)
        if (unheard !== 'pruned') unheard = unheard.concat(event.changes)
      }
      feed.pull().catch(console.error)
    },
  }
}
