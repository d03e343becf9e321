// Finds what differs between two readings of a source, and puts it into words for the model.

import { diffArrays } from 'diff'
import { plural } from '@core/util/format'
import { clip } from '@core/util/text'
import { isDigest, type Entry, type Values } from './snapshot'
import { lineEntries } from './values'

/** An addition has only `now`, and a removal only `before`. */
export interface Change {
  before?: Entry
  now?: Entry
  /** For text: how many of today's lines come before it. */
  line?: number
}

export const MAX_SHOWN_LENGTH = 20_000
const MIN_VALUE_LENGTH = 1_000
/** What one report cannot hold waits for the next checks, if it takes no more reports than this. */
const MAX_FURTHER_REPORTS = 5
// Past this the two texts have little in common, and aligning them takes quadratic time.
const MAX_ALIGNED_EDITS = 1_000
const CONTEXT_LINES = 2

export function changesBetween(before: Values, now: Values): Change[] {
  if (now.kind === 'text') return lineChanges(before.entries, now.entries)
  const old = new Map(before.entries.map((entry) => [entry.key, entry]))
  const changes: Change[] = []
  for (const entry of now.entries) {
    const earlier = old.get(entry.key)
    old.delete(entry.key)
    if (earlier?.value !== entry.value) changes.push({ before: earlier, now: entry })
  }
  return [...changes, ...[...old.values()].map((entry) => ({ before: entry }))]
}

function lineChanges(before: Entry[], now: Entry[]): Change[] {
  const parts = diffArrays(before, now, {
    comparator: (a, b) => a.value === b.value,
    maxEditLength: MAX_ALIGNED_EDITS,
  })
  if (!parts) return unalignedChanges(before, now)
  let line = 0
  return parts.flatMap(({ added, removed, value }): Change[] => {
    if (removed) return value.map((entry) => ({ before: entry, line }))
    if (added) return value.map((entry) => ({ now: entry, line: line++ }))
    line += value.length
    return []
  })
}

/** The lines that only one side has, wherever they stand. If they have only moved, all of them. */
function unalignedChanges(before: Entry[], now: Entry[]): Change[] {
  function surplus(entries: Entry[], others: Entry[]): Set<Entry> {
    const left = new Map<string, number>()
    for (const { value } of others) left.set(value, (left.get(value) ?? 0) + 1)
    return new Set(
      entries.filter(({ value }) => {
        const count = left.get(value) ?? 0
        left.set(value, count - 1)
        return count <= 0
      }),
    )
  }
  const [added, removed] = [surplus(now, before), surplus(before, now)]
  const hasOnlyMoved = added.size + removed.size === 0
  return [
    ...[...removed].map((entry) => ({ before: entry, line: 0 })),
    ...now.flatMap((entry, line) => (hasOnlyMoved || added.has(entry) ? { now: entry, line } : [])),
  ]
}

/** One value with its name. */
export function entryText(kind: Values['kind'], { key, label, value }: Entry): string {
  const shown = isDigest(value) ? '[The old text was not kept.]' : value
  if (kind === 'text' || kind === 'feed' || isDigest(key)) return shown
  return `${label ?? key}${kind === 'folder' ? '\t' : ': '}${shown}`
}

const signed = (sign: string, text: string): string => sign + text.replaceAll('\n', `\n${sign}`)

export interface Report {
  text: string
  /** Not in the text, and to be offered at the next check. */
  deferred: Change[]
  notes: string[]
}

/** Where there is too little room, new values get it before old ones. */
export function reportOf(changes: Change[], now: Values, mayDefer: boolean): Report {
  const valueLength = Math.max(
    MIN_VALUE_LENGTH,
    Math.floor(MAX_SHOWN_LENGTH / changes.length) - 200,
  )
  const byWorth = [...changes.filter((each) => each.now), ...changes.filter((each) => !each.now)]
  const shown = new Map<Change, string>()
  const left: Change[] = []
  let [length, leftLength] = [0, 0]
  for (const change of byWorth) {
    const text = changeText(change, now.kind, valueLength)
    if (left.length === 0 && (length += text.length + 1) <= MAX_SHOWN_LENGTH + MIN_VALUE_LENGTH)
      shown.set(change, text)
    else left.push(change)
    if (change.now && !shown.has(change)) leftLength += text.length + 1
  }

  const told = changes.filter((change) => shown.has(change))
  const textOf = (change: Change): string => shown.get(change) ?? ''
  const body =
    now.kind === 'text'
      ? hunks(told, textOf, now.entries, length < MAX_SHOWN_LENGTH / 4 ? CONTEXT_LINES : 0)
      : sections(told, textOf)
  const unseen = left.filter((change) => change.now)
  const canWait = mayDefer && leftLength <= MAX_SHOWN_LENGTH * MAX_FURTHER_REPORTS
  const fate = canWait ? 'They come at the next check.' : 'They are left out.'
  const removals = left.length - unseen.length
  const notes = [
    unseen.length > 0 &&
      `The watch had no room for ${plural(unseen.length, 'more new or changed value')}. ${fate}`,
    removals > 0 && `The watch had no room for ${plural(removals, 'more removed value')}.`,
  ].filter((note) => note !== false)
  const text = [body, ...notes.map((note) => `[${note}]`)].join('\n\n')
  return { text, deferred: canWait ? unseen : [], notes }
}

function changeText({ before, now }: Change, kind: Values['kind'], limit: number): string {
  const side = (sign: string, entry: Entry | undefined): string[] => {
    if (!entry) return []
    const text = entryText(kind, { ...entry, label: now?.label })
    return [signed(sign, kind === 'text' ? text : clip(text, limit))]
  }
  const isLong = (entry: Entry): boolean => entry.value.length > MIN_VALUE_LENGTH / 4
  if (
    !before ||
    !now ||
    isDigest(before.value) ||
    !(kind === 'feed' || isLong(before) || isLong(now))
  )
    return [...side('-', before), ...side('+', now)].join('\n')

  // Of a long value only the parts that differ are shown, or a cut could fall before them.
  const parts = ({ value }: Entry): Entry[] => lineEntries(value.replace(/(?<=[.!?] |\\n)/g, '\n'))
  const changed = lineChanges(parts(before), parts(now))
  const lines = (sign: string, end: 'before' | 'now', room: number): string =>
    clip(changed.flatMap((each) => (each[end] ? sign + each[end].value : [])).join('\n'), room)
  const heading =
    kind === 'feed' ? now.value.split('\n', 3).join(' | ') : `${now.label ?? now.key}:`
  return [
    ` ${clip(heading, 300)}`,
    lines('-', 'before', limit / 4),
    lines('+', 'now', limit * 0.75),
  ]
    .filter(Boolean)
    .join('\n')
}

function sections(changes: Change[], textOf: (change: Change) => string): string {
  const groups = {
    Added: changes.filter(({ before }) => !before),
    Changed: changes.filter(({ before, now }) => before && now),
    Removed: changes.filter(({ now }) => !now),
  }
  return Object.entries(groups)
    .filter(([, group]) => group.length > 0)
    .map(([title, group]) => [`${title} (${group.length}):`, ...group.map(textOf)].join('\n'))
    .join('\n\n')
}

/** Changed lines among their neighbours, as in a unified diff. */
function hunks(
  changes: Change[],
  textOf: (change: Change) => string,
  lines: Entry[],
  context: number,
): string {
  const out: string[] = []
  let next = 0
  const copy = (end: number): void => {
    for (const { value } of lines.slice(next, end)) out.push(` ${clip(value, 200)}`)
    next = Math.max(next, end)
  }
  for (const change of changes) {
    const { line = 0 } = change
    if (out.length > 0) copy(Math.min(line, next + context))
    if (out.length > 0 && line - context > next) out.push('…')
    next = Math.max(next, line - context)
    copy(line)
    out.push(textOf(change))
    if (change.now) next = line + 1
  }
  copy(next + context)
  return out.join('\n')
}
