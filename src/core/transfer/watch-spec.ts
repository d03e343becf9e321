// A watch as flags of `zod task add`, which are also keys of a task file.

import type { Task, WatchSource } from '../schema'
import { secretAddressIn } from '../schema/secret'
import { InputError } from '../util/errors'
import { decimalOf, decimalText, parseJsonObject, parseWebUrl, within } from './values'

export const WATCH_KEYS = {
  watch: { takes: 'url', help: 'run only when this page, feed or JSON has changed' },
  selector: { takes: 'css', help: 'compare only this part of the page' },
  'watch-header': {
    takes: 'name: value',
    repeats: true,
    help: 'send this header, which may contain {{secret.NAME}}',
  },
  'watch-draw': { help: "run the page's scripts first (desktop app only)" },
  'watch-path': { takes: 'path', help: 'run only when this file or folder has changed' },
  'watch-match': { takes: 'glob', help: 'compare only these files of the folder: *.pdf' },
  'watch-command': { takes: 'text', help: "run only when this command's output has changed" },
  'watch-tool': { takes: 'tool', help: "run only when a read-only tool's result has changed" },
  'watch-args': { takes: 'json', help: "that tool's arguments" },
  'watch-json': { takes: 'path', help: 'compare only this part of the JSON: offers.0.price' },
  'watch-ignore': {
    takes: 'text',
    repeats: true,
    help: 'leave out the lines that contain this, or match /REGEX/',
  },
  'watch-below': { takes: 'n', help: 'run only when the watched number falls below this' },
  'watch-above': { takes: 'n', help: 'run only when the watched number rises above this' },
  'stop-after-report': { help: 'stop watching once a change has been reported' },
} as const

type Keys = typeof WATCH_KEYS
export type WatchKey = keyof Keys
type WatchSpec = {
  [K in WatchKey]?: Keys[K] extends { repeats: true }
    ? string[]
    : Keys[K] extends { takes: string }
      ? string
      : boolean
}

/** The keys that name a source, each with those that make sense only beside it. */
export const SOURCE_KEYS = {
  watch: ['selector', 'watch-header', 'watch-draw'],
  'watch-path': ['watch-match'],
  'watch-command': [],
  'watch-tool': ['watch-args'],
} as const satisfies Partial<Record<WatchKey, WatchKey[]>>

/** "99.50", "99,50", "-5" or "$1,200.00". */
export function parseWatchLimit(text: string): number {
  const [, sign, digits = ''] = /^([-−])?(.*)$/s.exec(text.replace(/\p{Sc}|%/gu, '').trim()) ?? []
  const limit = decimalOf(digits)
  if (Number.isFinite(limit)) return sign ? -limit : limit
  throw new InputError(`"${text}" is not a number such as 99.50, 1500 or -5.`)
}

const isGiven = (value: unknown): boolean => value !== undefined && value !== false
const unlessEmpty = (items?: string[]): string[] | undefined => (items?.length ? items : undefined)

export function watchFromSpec(spec: WatchSpec): Task['watch'] {
  const sources = Object.keys(SOURCE_KEYS) as (keyof typeof SOURCE_KEYS)[]
  const given = sources.filter((key) => isGiven(spec[key]))
  if (given.length > 1)
    throw new InputError(`A task watches one thing. Give one of ${sources.join(', ')}.`)
  for (const key of sources.filter((each) => !given.includes(each))) {
    const stray = SOURCE_KEYS[key].find((each) => isGiven(spec[each]))
    if (stray) throw new InputError(`"${stray}" needs "${key}" as well.`)
  }
  const source = sourceFrom(spec)
  if (source) return { source, stopAfterReport: spec['stop-after-report'] ?? false }
  const stray = (Object.keys(WATCH_KEYS) as WatchKey[]).find((key) => isGiven(spec[key]))
  if (stray) throw new InputError(`"${stray}" needs something to watch.`)
  return null
}

function sourceFrom(spec: WatchSpec): WatchSource | undefined {
  const { watch: url, 'watch-path': path, 'watch-tool': tool, 'watch-command': command } = spec
  const [below, above] = (['watch-below', 'watch-above'] as const).map((key) => {
    const text = spec[key]
    return text === undefined ? undefined : within(key, () => parseWatchLimit(text))
  })
  const json = spec['watch-json']?.trim() || undefined
  const focus = { json, ignore: unlessEmpty(spec['watch-ignore']), below, above }
  if (url !== undefined)
    return {
      kind: 'url',
      url: within('watch', () => (secretAddressIn(url) ? url.trim() : parseWebUrl(url))),
      selector: spec.selector,
      headers: unlessEmpty(spec['watch-header']),
      draw: spec['watch-draw'] || undefined,
      ...focus,
    }
  if (path) return { kind: 'path', path, match: spec['watch-match']?.trim() || undefined, ...focus }
  if (command !== undefined) return { kind: 'command', command: command.trim(), ...focus }
  const input = within('watch-args', () => parseJsonObject(spec['watch-args'] ?? '{}'))
  return tool ? { kind: 'tool', tool, arguments: input, ...focus } : undefined
}

export function specOfWatch(watch: Task['watch']): WatchSpec {
  if (!watch) return {}
  const { source } = watch
  return {
    ...specOfSource(source),
    'watch-json': source.json,
    'watch-ignore': source.ignore,
    'watch-below': decimalText(source.below) || undefined,
    'watch-above': decimalText(source.above) || undefined,
    'stop-after-report': watch.stopAfterReport || undefined,
  }
}

function specOfSource(source: WatchSource): WatchSpec {
  switch (source.kind) {
    case 'url': {
      const { url, selector, headers, draw } = source
      return { watch: url, selector, 'watch-header': headers, 'watch-draw': draw }
    }
    case 'path':
      return { 'watch-path': source.path, 'watch-match': source.match }
    case 'command':
      return { 'watch-command': source.command }
    case 'tool':
      return { 'watch-tool': source.tool, 'watch-args': JSON.stringify(source.arguments) }
  }
}
