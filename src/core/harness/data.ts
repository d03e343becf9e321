// The data that steps hand to each other: JSON in a text, its fields, and a list's items.
// Values come from `parseExact`, so that a 19-digit id is passed on with all of its digits.
import { InputError, messageOf } from '../util/errors'
import { isObject, parseExact, restoreNumbers, stringifyExact } from '../util/json'
import { oneLine } from '../util/text'

const FENCED = /^```[^\n]*\n([^]*?)\n?```$/
const THINKING_END = /<\/(?:think|thinking|reasoning)>/i
/** Narrow enough to pass over a Markdown link, and wide enough to notice broken JSON. */
const JSON_START = /\{\s*(?:["'}/]|\w+\s*:)|\[\s*(?:[[\]{"\d-]|true|false|null)/g
const STRING_OR_TRAILING_COMMA = /("[^"\\]*(?:\\.[^"\\]*)*")|,(?=\s*[\]}])/g
const LIST_MARKER = /^(?:[-*•]|\d+[.)])\s+/
const MAX_NAMED_FIELDS = 20

export const withoutFence = (text: string): string => (FENCED.exec(text.trim())?.[1] ?? text).trim()

/** Undefined for text that is not JSON from start to end. */
export function parseWhole(text: string): unknown {
  try {
    return parseExact(withoutFence(text))
  } catch {
    return undefined
  }
}

/**
 * Each outermost JSON value in a text. Nothing is taken from inside a broken one, where a part
 * would pass for the whole.
 */
export function jsonIn(given: string): { values: unknown[]; broken?: string } {
  const text = parseWhole(given) === undefined ? (given.split(THINKING_END).at(-1) ?? '') : given
  const whole = parseWhole(text)
  if (whole !== undefined) return { values: [whole] }

  const values: unknown[] = []
  let broken: string | undefined
  const starts = new RegExp(JSON_START)
  for (let start = starts.exec(text); start; start = starts.exec(text)) {
    const end = closingOf(text, start.index)
    if (end === undefined) return { values, broken: 'it ends before its brackets are closed' }
    try {
      values.push(parseExact(text.slice(start.index, end).replace(STRING_OR_TRAILING_COMMA, '$1')))
    } catch (error) {
      broken = oneLine(messageOf(error), 150)
    }
    starts.lastIndex = end
  }
  return { values, broken }
}

function closingOf(text: string, start: number): number | undefined {
  let [depth, inString] = [0, false]
  for (let at = start; at < text.length; at++) {
    const char = text[at]
    if (inString && char === '\\') at++
    else if (char === '"') inString = !inString
    else if (!inString && (char === '{' || char === '[')) depth++
    else if (!inString && (char === '}' || char === ']') && --depth === 0) return at + 1
  }
  return undefined
}

/** A value as it stands in a prompt: a text as it is, nothing for null, and otherwise JSON. */
export function asText(value: unknown): string {
  const json = value === null || value === undefined ? '' : stringifyExact(value)
  return json.startsWith('"') ? String(value) : json
}

/** A step's output as it is journaled and shown. */
export const prettyJson = (value: unknown): string => restoreNumbers(JSON.stringify(value, null, 2))

export const quoteValue = (value: unknown): string => `"${oneLine(asText(value), 80)}"`

/** `items.0.name`, or `items[0].name`. */
export const pathOf = (field: string): string[] =>
  field
    .replace(/\[(\d+)\]/g, '.$1')
    .split('.')
    .map((key) => key.trim())

export const nameFields = (keys: string[]): string =>
  keys.length === 0
    ? 'It has no fields.'
    : `It has ${keys.slice(0, MAX_NAMED_FIELDS).join(', ')}${keys.length > MAX_NAMED_FIELDS ? ' and more' : ''}.`

/**
 * One field of a value, which `name` stands for in messages. A text is read as JSON. A field that
 * is `declared` may be missing, and is then null.
 */
export function fieldOf(given: unknown, key: string, name: string, declared: boolean): unknown {
  const value = typeof given === 'string' ? onlyJsonIn(given, key, name) : given
  if (Array.isArray(value)) {
    if (key === 'length') return value.length
    if (/^\d+$/.test(key) && Number(key) < value.length) return value[Number(key)]
    throw new InputError(
      `${name} is a list of ${value.length}, numbered from 0, so it has no "${key}".`,
    )
  }
  if (isObject(value) && Object.hasOwn(value, key)) return value[key]
  if (declared) return null
  throw new InputError(
    `${name} has no field "${key}". ${isObject(value) ? nameFields(Object.keys(value)) : `It is ${quoteValue(value)}.`}`,
  )
}

function onlyJsonIn(text: string, key: string, name: string): unknown {
  const { values, broken } = jsonIn(text)
  if (values.length === 1 && !broken) return values[0]
  const what = broken
    ? `is not valid JSON (${broken})`
    : values.length > 1
      ? 'holds several JSON values'
      : 'is not JSON'
  throw new InputError(`${name} ${what}, so it has no field "${key}". It is ${quoteValue(text)}.`)
}

/** A list's items, or a text's lines. */
export function itemsOf(given: unknown, name: string): unknown[] {
  const parsed = typeof given === 'string' ? parseWhole(given) : given
  if (Array.isArray(parsed)) return parsed
  const lines = withoutFence(asText(given))
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean)
  // An object on a line of its own is an item, as `jq -c` writes them.
  if (isObject(parsed) && (typeof given !== 'string' || lines.length > 1))
    throw new InputError(
      `${name} is not a list. Name the field that is. ${nameFields(Object.keys(parsed))}`,
    )
  if (/^[[{]$/.test(lines[0] ?? ''))
    throw new InputError(`${name} begins as JSON, but is not a valid list.`)
  const isMarked = lines.every((line) => LIST_MARKER.test(line))
  return isMarked ? lines.map((line) => line.replace(LIST_MARKER, '')) : lines
}

/** What an item is called on screen: an object by its name, or else by its first text. */
export function labelOf(item: unknown): string {
  const texts = isObject(item) ? [item.name, item.title, ...Object.values(item)] : []
  return oneLine(asText(texts.find((text) => typeof text === 'string' && text) ?? item), 80)
}
