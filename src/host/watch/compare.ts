import type { Observation, WatchHistory } from '@core/api/watch'
import { hasLimit, type Baseline, type WatchSource } from '@core/schema'
import { describeLimits } from '@core/tasks/watch'
import { InputError } from '@core/util/errors'
import { plural } from '@core/util/format'
import { clip, oneLine } from '@core/util/text'
import { changesBetween, entryText, MAX_SHOWN_LENGTH, reportOf, type Change } from './changes'
import { fromLegacy } from './legacy-snapshot'
import { numberIn } from './number'
import { isOwnEdit, sortOut } from './own-changes'
import { digestOf, isLegacy, readSnapshot, writeSnapshot, type Values } from './snapshot'
import { valuesOf, type Content } from './values'

type Verdict = Pick<Observation, 'text' | 'outcome' | 'snapshot' | 'maybeOwn' | 'notes'>

const ALL_IGNORED = 'The lines to ignore leave nothing to compare.'

/** Compares what a source gave with its history. Without one, it only says what it sees. */
export function compare(
  content: Content,
  source: WatchSource,
  history?: WatchHistory,
): Observation {
  const values = valuesOf(content, source)
  const number = numberIn(values)
  if (number instanceof InputError && hasLimit(source)) throw number
  if (!history)
    return { status: 'ok', ...overview(content, values), notes: unlessEmpty(content.notes) }
  const seen = {
    status: 'ok',
    summary: summaryOf(values, source, number),
    ...(typeof number === 'number' && { number }),
  } as const
  const verdict =
    typeof number === 'number' && hasLimit(source)
      ? judgeNumber(number, values, source, history)
      : judge(content, values, source, history)
  const isBlind = values.entries.length === 0 && values.kind !== 'folder' && source.ignore
  const notes = [content.notes ?? [], verdict.notes ?? [], isBlind ? ALL_IGNORED : []].flat()
  const snapshot = verdict.snapshot === history.reported?.snapshot ? undefined : verdict.snapshot
  return { ...seen, ...verdict, snapshot, notes: unlessEmpty(notes) }
}

const unlessEmpty = (notes?: string[]): string[] | undefined => (notes?.length ? notes : undefined)

function judge(content: Content, now: Values, source: WatchSource, history: WatchHistory): Verdict {
  const { reported, held } = history
  const snapshot = writeSnapshot(now)
  if (snapshot === reported?.snapshot) return { outcome: 'same', text: '' }

  const found = reported && differences(reported)
  const { changes = [], notes = [] } = found ?? {}
  if (found && changes.length === 0) return { outcome: 'same', text: '', snapshot, notes }
  if (held && differences(held)?.changes.length === 0) return { outcome: 'held', text: '' }
  if (!found)
    return { outcome: reported ? 'changed' : 'first', snapshot, ...overview(content, now) }

  const report = reportOf(changes, found.now, found.now === now)
  return {
    outcome: 'changed',
    text: [
      headingOf(content),
      report.text,
      found.isOldReading &&
        `Read more exactly, it is now:\n${clip(overview(content, now).text, MAX_SHOWN_LENGTH / 2)}`,
      ...notes.map((note) => `[${note}]`),
    ]
      .filter(Boolean)
      .join('\n\n'),
    snapshot: report.deferred.length > 0 ? writeSnapshot(without(now, report.deferred)) : snapshot,
    notes: [...notes, ...report.notes],
    maybeOwn: found.maybeOwn,
  }

  /** Undefined when the source has become another kind of thing. */
  function differences({ snapshot: stored, actions = [] }: Baseline): Differences | undefined {
    const pair = isLegacy(stored)
      ? fromLegacy(stored, content, now, history)
      : { before: readSnapshot(stored, now), now }
    if (pair.before.kind !== pair.now.kind) return undefined
    const changes = changesBetween(pair.before, pair.now)
    if (content.kind === 'folder') return { now, ...byOthers(changes, content, actions) }
    const isOwn = content.file && isOwnEdit(content.file, actions)
    return { ...pair, changes: isOwn ? [] : changes }
  }
}

interface Differences {
  now: Values
  changes: Change[]
  notes?: string[]
  maybeOwn?: boolean
  isOldReading?: boolean
}

function byOthers(...input: Parameters<typeof sortOut>): Omit<Differences, 'now'> {
  const { others, unsure, assumed } = sortOut(...input)
  const listed = (changes: Change[]): string =>
    oneLine(changes.map(({ now }) => now?.key).join(', '), 300)
  const notes = [
    unsure.length > 0 &&
      `New while the task's last command ran, and so perhaps its own work: ${listed(unsure)}.`,
    assumed.length > 0 &&
      `Taken for the work of the task's own command, and not reported: ${listed(assumed)}. A pattern can leave such files out.`,
  ].filter((note) => note !== false)
  return { changes: others, notes, maybeOwn: unsure.length === others.length || undefined }
}

/** The values as they would be without these changes, so that the next check finds them again. */
function without({ kind, entries }: Values, changes: Change[]): Values {
  const undone = new Map(changes.map(({ before, now }) => [now, before]))
  return {
    kind,
    entries: entries.flatMap((entry) => (undone.has(entry) ? (undone.get(entry) ?? []) : entry)),
  }
}

function sideOf(number: number, { below, above }: WatchSource): string | undefined {
  if (below !== undefined && number < below) return `below ${below}`
  return above !== undefined && number > above ? `above ${above}` : undefined
}

/** A number is news only at the check that first finds it past a limit. */
function judgeNumber(
  number: number,
  values: Values,
  source: WatchSource,
  { reported, held }: WatchHistory,
): Verdict {
  const now: Values = { kind: 'limit', entries: [{ key: '', value: `${number}` }] }
  const snapshot = writeSnapshot(now)
  const [before, tried] = [reported, held].map(
    (baseline) => baseline && Number(readSnapshot(baseline.snapshot, now).entries[0]?.value),
  )
  const side = sideOf(number, source)
  const wasPast = (earlier: number | undefined): boolean =>
    earlier !== undefined && sideOf(earlier, source) === side
  const written = values.entries.map(({ value }) => value).join(' ')
  if (!side || wasPast(before)) return { outcome: 'same', text: written, snapshot }
  if (wasPast(tried)) return { outcome: 'held', text: '' }
  const name = source.json ? `${values.entries[0]?.label}: ` : ''
  const lines = [
    `The watched number is now ${side}.`,
    before !== undefined && `-${name}${before}`,
    `+${name}${number}`,
    written !== `${number}` && `It is written as: ${written}`,
  ]
  return { outcome: 'changed', text: lines.filter(Boolean).join('\n'), snapshot }
}

function headingOf(content: Content): string {
  if (content.kind === 'text') return ''
  return content.kind === 'folder' ? `Folder: ${content.path}` : `Feed: ${content.feed.title}`
}

function overview(content: Content, { kind, entries }: Values): Pick<Verdict, 'text'> {
  const texts = entries.map((entry) => entryText(kind, entry))
  const body =
    kind === 'feed' ? texts.map((text) => clip(text, 600)).join('\n\n') : texts.join('\n')
  const text = [headingOf(content), body].filter(Boolean).join('\n\n')
  if (text.length <= MAX_SHOWN_LENGTH) return { text }
  const note = 'Only the start of what is watched is shown. All of it is compared.'
  const checksum = digestOf(text).slice(1)
  return { text: `${clip(text, MAX_SHOWN_LENGTH)}\n[${note} Checksum: ${checksum}]` }
}

const NOUNS = {
  text: 'line',
  json: 'JSON value',
  feed: 'feed item',
  folder: 'file',
  limit: 'number',
}

function summaryOf({ kind, entries }: Values, source: WatchSource, number: number | Error): string {
  if (typeof number !== 'number') return `It compares ${plural(entries.length, NOUNS[kind])}.`
  if (!hasLimit(source)) return `The number is ${number}.`
  const side = sideOf(number, source)
  return `The number is ${number}, which is ${side ?? `not ${describeLimits(source)}`}.`
}
