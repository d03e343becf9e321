import { openDB, type DBSchema, type IDBPDatabase, type IDBPTransaction } from 'idb'
import type { Table } from '@core/schema'
import { DISK_FULL } from '@core/store/archive'
import { InputError } from '@core/util/errors'
import { newId } from '@core/util/ids'

/** The format version. Raising it takes a step in `upgrade` for the versions before. */
const FORMAT = 2

export interface Head {
  /** Names this `zod-bg` to the host. */
  id: string
  rev: number
  /** The number of the newest outbox entry, even if it has been pruned. */
  last: number
  prunedTo: number
  /** `closed`: the profile is in use elsewhere. `loading`: it holds part of the archive. */
  state: 'open' | 'closed' | 'loading'
  /** It was loaded from the archive, and the user has not been told yet. */
  untold: boolean
  /** That load replaced rows, which were kept as a backup. */
  replaced?: boolean
}

export interface StoredRow {
  rev: number
  keys: string[]
  /** Text, so that a value reads back as it does from SQLite, and may hold Vue's proxies. */
  json: string
  /** The hashes of the long texts that were taken out of `json`. */
  texts?: string[]
}

export interface LocalSchema extends DBSchema {
  head: { key: 'head'; value: Head }
  rows: { key: string; value: StoredRow; indexes: { keys: string } }
  texts: { key: string; value: string }
  /** How many rows refer to each text. Apart from it, so that counting does not rewrite it. */
  refs: { key: string; value: number }
  outbox: { key: number; value: { at: number; changed: { table: Table; id: string }[] } }
}

const STORES = ['head', 'rows', 'texts', 'refs', 'outbox'] as const
export type Tx<Mode extends IDBTransactionMode> = IDBPTransaction<LocalSchema, typeof STORES, Mode>

export interface LocalDb {
  open(): Promise<IDBPDatabase<LocalSchema>>
  read<R>(work: (tx: Tx<'readonly'>, head: Head) => Promise<R> | R): Promise<R>
  /** All or nothing, and on disk before it resolves. `work` may wait only for the transaction. */
  write<R>(work: (tx: Tx<'readwrite'>, head: Head) => Promise<R> | R): Promise<R>
}

export function createLocalDb(name: string): LocalDb {
  let connection: Promise<IDBPDatabase<LocalSchema>> | undefined
  const forget = (): void => (connection = undefined)

  // Chromium closes the connection when it discards its storage. The next call starts again.
  const open: LocalDb['open'] = () =>
    (connection ??= openDB<LocalSchema>(name, FORMAT, {
      upgrade,
      terminated: forget,
      blocking(_current, _next, event) {
        ;(event.target as IDBDatabase).close()
        forget()
      },
    }).catch((error: unknown) => {
      forget()
      throw explain(error)
    }))

  return {
    open,
    async read(work) {
      const tx = (await open()).transaction(STORES)
      return work(tx, (await tx.objectStore('head').get('head')) as Head)
    },
    async write(work) {
      const tx = (await open()).transaction(STORES, 'readwrite', { durability: 'strict' })
      const finish = async (): Promise<Awaited<ReturnType<typeof work>>> => {
        try {
          return await work(tx, (await tx.objectStore('head').get('head')) as Head)
        } catch (error) {
          if (!tx.error) tx.abort()
          throw error
        }
      }
      try {
        return (await Promise.all([finish(), tx.done]))[0]
      } catch (error) {
        throw explain(tx.error ?? error)
      }
    },
  }
}

export function putHead(tx: Tx<'readwrite'>, head: Head): Promise<unknown> {
  return tx.objectStore('head').put(head, 'head')
}

function upgrade(db: IDBPDatabase<LocalSchema>, from: number): void {
  if (from < 1) {
    const head: Head = { id: newId(), rev: 0, last: 0, prunedTo: 0, state: 'open', untold: false }
    void db.createObjectStore('head').put(head, 'head')
    db.createObjectStore('rows').createIndex('keys', 'keys', { multiEntry: true })
    db.createObjectStore('outbox')
  }
  // Rows of format 1 have their texts inline, which is still valid.
  db.createObjectStore('texts')
  db.createObjectStore('refs')
}

function explain(error: unknown): unknown {
  const name = error instanceof DOMException && error.name
  if (name === 'QuotaExceededError') return new InputError(DISK_FULL)
  if (name !== 'VersionError') return error
  return new InputError('This data was written by a newer Zod. Update Zod to open it.')
}
