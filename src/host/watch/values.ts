// Turns what a source gave into the values that are compared.

import type { WatchSource } from '@core/schema'
import { ignoreRule } from '@core/tasks/watch'
import { InputError } from '@core/util/errors'
import { isObject, parseExact, stringifyExact, type JsonObject } from '@core/util/json'
import { oneLine } from '@core/util/text'
import type { Feed } from '../readers/feed'
import type { Entry, Values } from './snapshot'

export interface FileState {
  /** From the watched folder, with forward slashes. */
  name: string
  size: number | 'folder' | 'link'
  modifiedAt: number
}

export interface FolderContent {
  kind: 'folder'
  path: string
  files: FileState[]
  /** The folders that were read, the watched one as `.`. */
  folders: FileState[]
}

export type Content = (
  { kind: 'text'; text: string } | { kind: 'feed'; feed: Feed } | FolderContent
) & {
  /** The watched file, if it is one. */
  file?: FileState
  notes?: string[]
  /** The source as an earlier release would read it now. Only for a snapshot of that release. */
  legacyText?: string
  /** For a PDF or the like, whose earlier reader is gone: when it last changed, if that is known. */
  document?: { changedAt?: number }
}

const MAX_LINE_LENGTH = 2_000
/** Fields that tell a list's items apart, so that an item is found again after others have moved. */
const ID_FIELDS = ['id', '_id', 'uuid', 'guid', 'sku', 'key', 'slug', 'symbol', 'url', 'name']
const NAME_FIELDS = ['name', 'title', ...ID_FIELDS]

/** What programs leave beside the user's files, or write while a download or an edit is unfinished. */
const CLUTTER =
  /^(\.git|node_modules|\.DS_Store|Thumbs\.db|desktop\.ini|~\$.*|\.~lock\..*|.*\.(crdownload|part|swp))$/

export const isClutter = (name: string): boolean => CLUTTER.test(name)

export function valuesOf(content: Content, source: Pick<WatchSource, 'json' | 'ignore'>): Values {
  const rules = source.ignore?.map(ignoreRule) ?? []
  const counts = (line: string): boolean => !rules.some((rule) => rule(line))
  const json = content.kind === 'text' ? parseJson(content.text, !!source.json) : undefined
  if (source.json && json === undefined) {
    const start = content.kind === 'text' ? `starts with "${oneLine(content.text, 60)}"` : ''
    throw new InputError(
      `"${source.json}" is a JSON path, but this is not JSON. It ${start || `is a ${content.kind}`}.`,
    )
  }
  if (content.kind === 'folder')
    return {
      kind: 'folder',
      entries: content.files.filter(({ name }) => counts(name)).map(fileEntry),
    }
  if (content.kind === 'feed') {
    const entries = content.feed.items
      .filter(({ title }) => counts(title))
      .map(({ id, title, date, link, text }) => {
        const lines = [title, date, link, ...text.split('\n')].filter(
          (line) => line && counts(line),
        )
        return { key: id, value: lines.join('\n') }
      })
    return { kind: 'feed', entries }
  }
  if (json === undefined) return { kind: 'text', entries: lineEntries(content.text, counts) }
  const { path, value } = select(json, source.json ?? '')
  return { kind: 'json', entries: jsonEntries(value, path, counts) }
}

export const fileEntry = ({ name, size, modifiedAt }: FileState): Entry => ({
  key: name,
  value: `${typeof size === 'number' ? `${size} bytes` : size}\t${new Date(modifiedAt).toISOString()}`,
})

export function lineEntries(text: string, counts: (line: string) => boolean = () => true): Entry[] {
  return text
    .replace(/(\r?\n)$/, '')
    .split(/\r?\n/)
    .filter(counts)
    .flatMap(piecesOf)
    .map((value) => ({ key: '', value }))
}

/** Cuts a long line at places that depend on its words, so that an edit changes only one piece. */
function piecesOf(line: string): string[] {
  if (line.length <= MAX_LINE_LENGTH) return [line]
  const pieces: string[] = []
  let [start, hash] = [0, 0]
  for (let at = 0; at < line.length; at++) {
    const code = line.charCodeAt(at)
    // The shift makes the hash forget all but the last 16 characters.
    hash = ((hash << 2) + Math.imul(code, 0x9e3779b1)) | 0
    const isBreak = hash >>> 27 === 0 && ' ,;。，'.includes(line.charAt(at))
    const isFull = at - start >= MAX_LINE_LENGTH && (code < 0xd800 || code > 0xdbff)
    if (isBreak || isFull) pieces.push(line.slice(start, (start = at + 1)))
  }
  return start < line.length ? [...pieces, line.slice(start)] : pieces
}

/** A bare number or string is JSON only to a watch that has a path. */
function parseJson(text: string, isExpected: boolean): unknown {
  if (!isExpected && !/^\s*[[{]/.test(text)) return undefined
  try {
    return parseExact(text)
  } catch {
    return undefined
  }
}

/** Takes `offers.0.price`, and also `$.offers[0].price`. */
function select(json: unknown, written: string): { path: string; value: unknown } {
  const parts = written
    .trim()
    .replace(/^\$(?=[.[]|$)/, '')
    .replace(/\[["']?(.*?)["']?\]/g, '.$1')
    .split('.')
    .filter(Boolean)
  let value = json
  for (let done = 0; done < parts.length;) {
    const holder = (typeof value === 'object' && value) || {}
    // A key may itself contain dots.
    const keys = parts.slice(done).map((_, count) => parts.slice(done, done + count + 1).join('.'))
    const found = keys.findIndex((key) => Object.hasOwn(holder, key))
    if (found < 0) {
      const place = done > 0 ? `"${parts.slice(0, done).join('.')}"` : 'It'
      throw new InputError(`The JSON has nothing at "${written}". ${place} ${shapeOf(value)}.`)
    }
    value = (holder as JsonObject)[keys[found] ?? '']
    done += found + 1
  }
  return { path: parts.join('.'), value }
}

function shapeOf(value: unknown): string {
  if (Array.isArray(value)) return `is a list of ${value.length}, counted from 0`
  if (!isObject(value)) return `is ${oneLine(stringifyExact(value), 60)}`
  return `has: ${oneLine(Object.keys(value).join(', '), 200) || 'no keys'}`
}

function jsonEntries(json: unknown, root: string, counts: (line: string) => boolean): Entry[] {
  const entries: Entry[] = []
  const join = (path: string, part: string): string => (path ? `${path}.${part}` : part)
  // Quoted, or `a.b` could be one key or two.
  const keyText = (key: string): string => (/^[^\s.[\]"]+$/.test(key) ? key : JSON.stringify(key))

  function visit(node: unknown, key: string, path: string, itemName: string): void {
    if (Array.isArray(node) && node.length > 0) {
      const idField = idFieldOf(node)
      node.forEach((item, index) => {
        const id = idField && `${key}[${idField}=${stringifyExact(item[idField])}]`
        visit(item, id || join(key, `${index}`), join(path, `${index}`), nameOf(item) ?? itemName)
      })
    } else if (isObject(node) && Object.keys(node).length > 0) {
      for (const [name, value] of Object.entries(node))
        visit(value, join(key, keyText(name)), join(path, keyText(name)), itemName)
    } else {
      const value = stringifyExact(node)
      const label = itemName && itemName !== value ? `${path} (${itemName})` : path
      if (counts(`${path}: ${value}`)) entries.push({ key: key || '$', value, label: label || '$' })
    }
  }
  visit(json, root, root, '')
  return entries
}

const isScalar = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number'

function idFieldOf(items: unknown[]): string | undefined {
  if (!items.every(isObject)) return undefined
  return ID_FIELDS.find(
    (field) =>
      items.every((item) => isScalar(item[field])) &&
      new Set(items.map((item) => item[field])).size === items.length,
  )
}

function nameOf(item: unknown): string | undefined {
  if (!isObject(item)) return undefined
  const field = NAME_FIELDS.find((each) => isScalar(item[each]))
  if (!field) return undefined
  const name = oneLine(stringifyExact(item[field]), 60)
  return typeof item[field] === 'number' ? `${field} ${name}` : name
}
