// What a watch remembers of its source: a list of values, as one string that runners store.

import { hash } from 'node:crypto'
import { InputError } from '@core/util/errors'

export interface Entry {
  /** Finds the same value at the next check. Empty for a line of text, which has only its place. */
  key: string
  value: string
  /** What people read in place of the key. It is not stored. */
  label?: string
}

export interface Values {
  kind: 'text' | 'json' | 'feed' | 'folder' | 'limit'
  entries: Entry[]
}

const PREFIX = 'snapshot 1:'
/** Further texts are stored as digests. A change there still shows, but without its old value. */
const MAX_KEPT_LENGTH = 300_000
const MAX_ENTRIES = 500_000
const DIGEST_MARK = '\x7f'
const DIGEST_LENGTH = 8

export const isDigest = (text: string): boolean => text.startsWith(DIGEST_MARK)

export const digestOf = (text: string): string =>
  DIGEST_MARK + hash('sha256', text, 'base64').slice(0, DIGEST_LENGTH)

/** Earlier releases stored the source's text as it was. */
export const isLegacy = (snapshot: string): boolean => !snapshot.startsWith(PREFIX)

export function writeSnapshot({ kind, entries }: Values): string {
  if (entries.length > MAX_ENTRIES)
    throw new InputError(`It has more than ${MAX_ENTRIES.toLocaleString('en')} lines or values.`)
  let length = 0
  const keep = (text: string): string =>
    (length += text.length) <= MAX_KEPT_LENGTH || text.length <= DIGEST_LENGTH + 1
      ? text
      : digestOf(text)
  const rows = entries.map(({ key, value }) => (key ? [keep(key), keep(value)] : keep(value)))
  return PREFIX + JSON.stringify([kind, rows])
}

/** A digest becomes its text again if `now` still has that text. */
export function readSnapshot(snapshot: string, now: Values): Values {
  type Stored = [Values['kind'], (string | [string, string])[]]
  const [kind, rows] = JSON.parse(snapshot.slice(PREFIX.length)) as Stored
  let texts: Map<string, string> | undefined
  function restore(text: string): string {
    if (!isDigest(text)) return text
    texts ??= new Map(
      now.entries
        .flatMap(({ key, value }) => (key ? [key, value] : [value]))
        .map((each) => [digestOf(each), each]),
    )
    return texts.get(text) ?? text
  }
  const entries = rows.map((row) =>
    typeof row === 'string'
      ? { key: '', value: restore(row) }
      : { key: restore(row[0]), value: restore(row[1]) },
  )
  return { kind, entries }
}
