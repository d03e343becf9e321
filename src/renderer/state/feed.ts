import type { Table, Tables } from '@core/schema'
import type { LocalStore } from '../background/local-store'

export interface Changed<T extends Table = Table> {
  id: string
  /** Null when the row was deleted. */
  value: Tables[T] | null
}

export interface Feed {
  /** Resolves once the listeners have had all that was committed before the call. */
  pull(): Promise<void>
  /** How far into the outbox the listeners are. Null while they are reading again. */
  place(): number | null
}

type Listener = { table: Table; hear(changes: Changed[]): void }
const listeners = new Set<Listener>()
const readers = new Set<() => Promise<void>>()

/** Returns a function that stops it. */
export function onChanges<T extends Table>(
  table: T,
  hear: (changes: Changed<T>[]) => void,
): () => void {
  const listener: Listener = { table, hear }
  listeners.add(listener)
  return () => listeners.delete(listener)
}

/** `read` is called when changes were missed, and everything must be read again. */
export function onReload(read: () => Promise<void>): () => void {
  readers.add(read)
  return () => readers.delete(read)
}

/** Imports the outbox into the page from `start` on, or reads again where there is no start. */
export function createFeed(
  store: Pick<LocalStore, 'changesAfter' | 'lastChange'>,
  start: Promise<number | null>,
): Feed {
  let place: number | null = null
  let current: Promise<unknown> = start.then((number) => (place = number))
  let next: Promise<void> | undefined

  async function importChanges(): Promise<void> {
    next = undefined
    const outbox = place === null ? 'pruned' : await store.changesAfter(place)
    if (outbox === 'pruned') {
      place = null
      // The position is read first, so that a commit during the reading is repeated and not missed.
      const last = await store.lastChange()
      await Promise.all([...readers].map((read) => read()))
      place = last
      return
    }
    place = outbox.last
    for (const { table, hear } of [...listeners]) {
      const changes = outbox.changes.filter((change) => change.table === table)
      if (changes.length > 0) hear(changes)
    }
  }

  return {
    // However many nudges come during one import, one more import serves them all.
    pull: () => (next ??= current = current.then(importChanges, importChanges)),
    place: () => place,
  }
}
