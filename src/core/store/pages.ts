import type { Store } from './port'
import type { Table, Tables } from './tables'

const PAGE_ROWS = 500

/** A whole table in pages, so that no single answer from a remote store is huge. */
export async function* pagesIn<T extends Table>(
  store: Pick<Store, 'scan'>,
  table: T,
): AsyncGenerator<Tables[T][]> {
  let from: string | undefined
  for (;;) {
    const rows = await store.scan({ table, index: 'id', from, limit: PAGE_ROWS })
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
