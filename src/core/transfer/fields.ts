// Takes the entries of a parsed task file apart. Scalars arrive as the text that was typed.
import { InputError } from '../util/errors'
import { isObject, type JsonObject } from '../util/json'
import { oneOf, within } from './values'

export interface Fields<K extends string> {
  text(key: K): string | undefined
  required(key: K): string
  texts(key: K): string[] | undefined
  flag(key: K): boolean | undefined
  list(key: K): unknown[]
  raw(key: K): unknown
}

/** `catchUp`, `Catch up`, `catch_up` and `--catch-up` are all `catch-up`. */
export const plainKey = (key: string): string =>
  key
    .trim()
    .replace(/^--/, '')
    .replace(/([a-z])([A-Z])/g, '$1-$2')
    .replace(/[_ ]/g, '-')
    .toLowerCase()

export function fieldsOf<const K extends string>(entry: unknown, keys: readonly K[]): Fields<K> {
  if (!isObject(entry)) throw new InputError(`expected keys such as "${keys[0]}:".`)
  const values: JsonObject = {}
  for (const [written, value] of Object.entries(entry)) {
    const key = plainKey(written)
    if (!keys.includes(key as K)) {
      const hint = keys.length < 15 ? `Use ${keys.join(', ')}.` : 'See "zod task add --help".'
      throw new InputError(`"${written}" is not a known key. ${hint}`)
    }
    if (key in values) throw new InputError(`"${key}" is given twice.`)
    values[key] = value ?? undefined
  }

  const read = <T>(key: K, convert: (value: unknown) => T): T | undefined =>
    values[key] === undefined ? undefined : within(key, () => convert(values[key]))
  return {
    raw: (key) => values[key],
    text: (key) => read(key, asText),
    texts: (key) => read(key, (value) => [value].flat().map(asText)),
    list: (key) => read(key, (value) => [value].flat().filter((item) => item !== null)) ?? [],
    flag: (key) => read(key, asFlag),
    required(key) {
      const text = read(key, asText)
      if (!text?.trim()) throw new InputError(`"${key}" is missing.`)
      return text
    },
  }
}

function asText(value: unknown): string {
  if (typeof value === 'string') return value
  throw new InputError('expected text. Text that starts with { or [, or holds ": ", needs quotes.')
}

function asFlag(value: unknown): boolean {
  const word = oneOf(asText(value), ['true', 'false', 'yes', 'no', 'on', 'off'])
  return word === 'true' || word === 'yes' || word === 'on'
}

/** How a message names an entry: by its name, or else by its place in the list. */
export function placeOf(what: string, entry: unknown, index: number): string {
  const name = isObject(entry) && (entry.name ?? entry.Name)
  return typeof name === 'string' && name.trim() ? `${what} "${name}"` : `${what} ${index + 1}`
}
