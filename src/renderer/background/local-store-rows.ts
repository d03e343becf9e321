// How `zod-bg` stores a row: its index keys, its JSON, and its long texts in a store of their own.
import type { IDBPObjectStore, StoreNames } from 'idb'
import type { Table, Tables } from '@core/schema'
import { rowKey, type Change } from '@core/store/archive'
import { extractTexts, restoreTexts } from '@core/store/shared-texts'
import { indexKeys } from '@core/store/tables'
import type { LocalSchema, StoredRow, Tx } from './local-store-db'

export interface PreparedRow {
  key: string
  /** Absent deletes the row. */
  row?: Omit<StoredRow, 'rev'>
  texts: string[]
}

/** Apart from `putRows`, because a transaction would not stay open while texts are hashed. */
export function prepareRows(changes: Change[]): Promise<PreparedRow[]> {
  return Promise.all(
    changes.map(async ({ table, id, value }) => {
      const key = rowKey(table, id)
      if (!value) return { key, texts: [] }
      const keys = indexKeys(table, value).filter((indexKey) => indexKey !== key)
      const { json, texts } = extractTexts(table, value)
      const hashes = texts.length > 0 && { texts: await Promise.all(texts.map(hashOf)) }
      return { key, texts, row: { keys, json, ...hashes } }
    }),
  )
}

async function hashOf(text: string): Promise<string> {
  // As JSON, since two texts could differ only in a lone surrogate, which UTF-8 loses.
  const digest = await crypto.subtle.digest(
    'SHA-256',
    new TextEncoder().encode(JSON.stringify(text)),
  )
  return btoa(String.fromCharCode(...new Uint8Array(digest, 0, 18)))
}

/** `before` has the rows that are being replaced, by key. */
export function putRows(
  tx: Tx<'readwrite'>,
  prepared: PreparedRow[],
  rev: number,
  before?: Map<string, StoredRow | undefined>,
): Promise<unknown> {
  const rows = tx.objectStore('rows')
  const left = prepared.flatMap(
    ({ key, row }) => before?.get(key)?.keys.filter((old) => !row?.keys.includes(old)) ?? [],
  )
  return Promise.all([
    ...prepared.map(({ key, row }) => (row ? rows.put({ rev, ...row }, key) : rows.delete(key))),
    // Chromium drops an outdated index entry only when a write meets it. Until then every scan of
    // its range steps over it, so each run ever made would slow each tick.
    ...left.map((old) => rows.index('keys').getKey(old)),
    countReferences(tx, prepared, before),
  ])
}

/** Adds the texts that get their first reference, and deletes those that lose their last. */
function countReferences(
  tx: Tx<'readwrite'>,
  prepared: PreparedRow[],
  before?: Map<string, StoredRow | undefined>,
): Promise<unknown> {
  const changes = new Map<string, { by: number; text?: string }>()
  function change(hash: string, by: number, text?: string): void {
    const earlier = changes.get(hash)
    changes.set(hash, { by: (earlier?.by ?? 0) + by, text: text ?? earlier?.text })
  }
  for (const { key, row, texts } of prepared) {
    row?.texts?.forEach((hash, index) => change(hash, 1, texts[index]))
    before?.get(key)?.texts?.forEach((hash) => change(hash, -1))
  }

  const [refs, texts] = [tx.objectStore('refs'), tx.objectStore('texts')]
  return Promise.all(
    [...changes].map(async ([hash, { by, text = '' }]) => {
      if (by === 0) return
      const count = (await refs.get(hash)) ?? 0
      await Promise.all(
        count + by <= 0
          ? [refs.delete(hash), texts.delete(hash)]
          : [refs.put(count + by, hash), count === 0 && texts.put(text, hash)],
      )
    }),
  )
}

/** `texts` must be of the transaction that read the row. */
export async function readValue<T extends Table>(
  { json, texts: hashes = [] }: StoredRow,
  texts: IDBPObjectStore<LocalSchema, ArrayLike<StoreNames<LocalSchema>>, 'texts'>,
): Promise<Tables[T]> {
  return restoreTexts<T>(
    json,
    (await Promise.all(hashes.map((hash) => texts.get(hash)))) as string[],
  )
}
