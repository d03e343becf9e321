// Earlier releases stored a source as text. The first check after an upgrade compares with that.

import { createHash } from 'node:crypto'
import type { WatchHistory } from '@core/api/watch'
import type { Entry, Values } from './snapshot'
import {
  fileEntry,
  isClutter,
  lineEntries,
  valuesOf,
  type Content,
  type FolderContent,
} from './values'

const KEPT_LENGTH = 300_000
const SHOWN_END_LENGTH = 5_000
const CHECKSUM = /\n\[Cut: \d+ more characters are not shown\.\]\n\[Their checksum: \w+\]$/

const PLACEHOLDER = /^loading\W*$/im
const NEW_READER = 'Zod now reads more of this source, so some of these lines may not be news.'

interface Comparison {
  before: Values
  now: Values
  notes?: string[]
  /** `now` is in the old reading, which can mislead: it has $24⁹⁹ as $2499. */
  isOldReading?: boolean
}

/** Whether they differ only in layout, and in the marks in brackets that today's readers add. */
function haveSameWords(...texts: [string, string]): boolean {
  const [a = [], b = []] = texts.map(
    (text) => text.replace(/^\[.*\]$/gm, '').match(/[\p{L}\d]+/gu) ?? [],
  )
  return a.join('') === b.join('') || a.toSorted().join() === b.toSorted().join()
}

/** The old text and today's source, in a form in which they can be compared. */
export function fromLegacy(
  stored: string,
  content: Content,
  now: Values,
  { checkedAt = Infinity, reportedAt = Infinity }: WatchHistory,
): Comparison {
  if (content.kind === 'folder')
    return { before: { kind: 'folder', entries: formerFiles(stored, content, checkedAt) }, now }
  const text = content.legacyText ?? (content.kind === 'text' ? content.text : '')
  if (content.kind === 'feed' && text.startsWith('# ')) {
    // Only the first 50 items were kept. Of the others, those since the last report are news.
    const late = content.feed.items
      .filter(
        ({ title, date }) => Date.parse(date ?? '') > reportedAt && !text.includes(`## ${title}\n`),
      )
      .flatMap(({ id }) => now.entries.find(({ key }) => key === id) ?? [])
    return {
      before: { kind: 'feed', entries: feedItems(stored) },
      now: { kind: 'feed', entries: [...feedItems(text), ...late] },
    }
  }
  const today = content.kind === 'text' ? content.text : ''
  const same = { before: now, now }
  const reread = (): Comparison => ({
    before: { kind: 'text', entries: lineEntries(stored) },
    now,
    notes: [NEW_READER],
  })
  // The user has never been told what was behind the placeholder.
  if (PLACEHOLDER.test(stored) && PLACEHOLDER.test(text) && !PLACEHOLDER.test(today))
    return reread()
  if (stored === limited(text)) return same
  if (content.document) {
    const { changedAt } = content.document
    return (changedAt === undefined ? haveSameWords(stored, text) : changedAt <= checkedAt)
      ? same
      : reread()
  }
  const before = valuesOf({ kind: 'text', text: stored }, {})
  if (before.kind === 'json' && now.kind === 'json') return { before, now }
  // Of a long text only the start was kept, and it is mostly the end that grows.
  const isCut = CHECKSUM.test(stored) && text.length > KEPT_LENGTH
  const shown = isCut
    ? `${text.slice(0, KEPT_LENGTH)}\n[It now ends:]\n${text.slice(KEPT_LENGTH).slice(-SHOWN_END_LENGTH)}`
    : text
  return {
    before: { kind: 'text', entries: lineEntries(stored.replace(CHECKSUM, '')) },
    now: { kind: 'text', entries: lineEntries(shown) },
    isOldReading: text.replaceAll('\r', '') !== today,
  }
}

function limited(text: string): string {
  if (text.length <= KEPT_LENGTH) return text
  const rest = createHash('sha256').update(text.slice(KEPT_LENGTH)).digest('hex').slice(0, 16)
  const mark = `[Cut: ${text.length - KEPT_LENGTH} more characters are not shown.]`
  return `${text.slice(0, KEPT_LENGTH)}\n${mark}\n[Their checksum: ${rest}]`
}

/** The listing had only the top level. A file that it lacks counts as new by its date. */
function formerFiles(stored: string, { files }: FolderContent, checkedAt: number): Entry[] {
  const listed = new Map(
    [...stored.matchAll(/^(.+)\t((?:\d+ bytes|folder|link)\t\S+)$/gm)].map(
      ([, key = '', value = '']) => [key, { key, value }],
    ),
  )
  const isCut = CHECKSUM.test(stored)
  const older = files.filter(({ name, modifiedAt }) => {
    const [top = ''] = name.split('/')
    const wasOutOfSight = top === name ? isCut && !listed.has(name) : isCut || listed.has(top)
    return wasOutOfSight && modifiedAt <= checkedAt
  })
  const present = new Set(files.map(({ name }) => name))
  const kept = [...listed.values()].filter(
    ({ key, value }) => present.has(key) || !(value.startsWith('folder') || isClutter(key)),
  )
  return [...kept, ...older.map(fileEntry)]
}

function feedItems(text: string): Entry[] {
  const items = text.replace(/\n\n\[Only the first 50 items are shown\.\]$/, '').split('\n\n## ')
  return [...new Set(items.slice(1))].map((item) => ({ key: item, value: item }))
}
