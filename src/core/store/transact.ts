import type { Table, Tables, Task } from '../schema'
import type { Clock } from '../util/clock'
import { InputError } from '../util/errors'
import type { Batch, Row, Scan, Store } from './port'
import { queries } from './queries'

/** What an action on Zod's own data needs. */
export interface AppContext {
  store: Store
  clock: Clock
}

export interface Transaction {
  /** The commit goes through only if this row is still as it was read. */
  get<T extends Table>(table: T, id: string): Promise<Tables[T] | undefined>
  /** Does not make the commit depend on its rows, and does not see this transaction's writes. */
  scan<T extends Table>(scan: Scan<T>): Promise<Tables[T][]>
  put<T extends Table>(table: T, value: Tables[T]): void
  delete(table: Table, id: string): void
}

export async function read<T extends Table>(
  store: Store,
  table: T,
  id: string,
): Promise<Tables[T] | undefined> {
  return (await store.get(table, id))?.value
}

export async function list<T extends Table>(store: Store, scan: Scan<T>): Promise<Tables[T][]> {
  return (await store.scan(scan)).map((row) => row.value)
}

/** Runs `work` and commits its writes. If a row that it read has changed, it runs again. */
export async function transact<R>(
  store: Store,
  work: (tx: Transaction) => Promise<R> | R,
): Promise<R> {
  // Each conflict means that somebody else made progress, so this needs no limit or pause.
  for (;;) {
    const { tx, batch } = begin(store)
    const result = await work(tx)
    const { expect, writes } = batch()
    if (writes.length === 0 || (await store.commit({ expect, writes }))) return result
  }
}

type Writes = Map<string, Batch['writes'][number]>

/** A transaction that keeps its writes in `writes`, and reads anything else from `base`. */
function overlay(base: Pick<Transaction, 'get' | 'scan'>, writes: Writes): Transaction {
  return {
    async get<T extends Table>(table: T, id: string) {
      const written = writes.get(`${table}/${id}`)
      return written ? ((written.value ?? undefined) as Tables[T] | undefined) : base.get(table, id)
    },
    scan: base.scan,
    put: (table, value) => void writes.set(`${table}/${value.id}`, { table, id: value.id, value }),
    delete: (table, id) => void writes.set(`${table}/${id}`, { table, id, value: null }),
  }
}

/** Runs `work` as a part of `tx`. If it throws, none of its writes are kept. */
export async function nested<R>(
  tx: Transaction,
  work: (tx: Transaction) => Promise<R>,
): Promise<R> {
  const writes: Writes = new Map()
  const result = await work(overlay(tx, writes))
  for (const { table, id, value } of writes.values()) {
    if (value) tx.put(table, value)
    else tx.delete(table, id)
  }
  return result
}

function begin(store: Store): { tx: Transaction; batch: () => Batch } {
  const reads = new Map<string, Promise<Row | undefined>>()
  const expect: Batch['expect'] = []
  const writes: Writes = new Map()

  async function load(table: Table, id: string): Promise<Row | undefined> {
    const row = await store.get(table, id)
    expect.push({ table, id, rev: row?.rev ?? null })
    return row
  }

  async function get<T extends Table>(table: T, id: string): Promise<Tables[T] | undefined> {
    const key = `${table}/${id}`
    if (!reads.has(key)) reads.set(key, load(table, id))
    return (await reads.get(key))?.value as Tables[T] | undefined
  }

  const tx = overlay({ get, scan: (scan) => list(store, scan) }, writes)
  return { tx, batch: () => ({ expect, writes: [...writes.values()] }) }
}

const PAGE_ROWS = 500

/** A whole table in pages, so that no single answer from a remote store is huge. */
export async function* pagesIn<T extends Table>(
  store: Pick<Store, 'scan'>,
  table: T,
): AsyncGenerator<Tables[T][]> {
  let from: string | undefined
  for (;;) {
    const rows = await store.scan(queries.all(table, { from, limit: PAGE_ROWS }))
    const page = rows.map(({ value }) => value).filter(({ id }) => id !== from)
    if (page.length > 0) yield page
    if (rows.length < PAGE_ROWS) return
    from = page.at(-1)?.id
  }
}

export async function everyRow<T extends Table>(store: Store, table: T): Promise<Tables[T][]> {
  const rows: Tables[T][] = []
  for await (const page of pagesIn(store, table)) rows.push(...page)
  return rows
}

export async function requireTask(tx: Transaction, id: string): Promise<Task> {
  const task = await tx.get('tasks', id)
  if (!task) throw new InputError('That task no longer exists.')
  return task
}

export const DUE_BATCH = 100

/** The rows that are due, and when the first row is due. */
export interface Due {
  ids: string[]
  nextAt: number
}

/** For a scan in order of time. When nothing is due, it reads one row. */
export async function findDue<T extends Table>(
  store: Store,
  scan: Scan<T>,
  timeOf: (row: Tables[T]) => number | null | undefined,
  now: number,
): Promise<Due> {
  const [first] = await list(store, { ...scan, limit: 1 })
  const nextAt = (first && timeOf(first)) ?? Infinity
  const due = nextAt <= now ? await list(store, { ...scan, to: now, limit: DUE_BATCH }) : []
  return { ids: due.map(({ id }) => id), nextAt }
}
