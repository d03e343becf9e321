import { newId } from './ids'

export type JsonObject = Record<string, unknown>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Undefined for text that is not JSON, and for JSON of another kind. */
export function parseObject(json: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(json)
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g
const MAY_ROUND = /[\d.]{16}|\d[eE]/

function wouldRound(literal: string): boolean {
  const digitsOf = (text: string): string =>
    text.replace(/[eE].*|[-.]/g, '').replace(/^0+|0+$/g, '')
  const value = Number(literal)
  return !Number.isNaN(value) && digitsOf(String(value)) !== digitsOf(literal)
}

/**
 * Turns each number that `JSON.parse` would round, such as a 19-digit id, into a string: its digits
 * after `mark`. Node 20 has no `JSON.rawJSON` to carry such a number.
 */
export function quoteLongNumbers(json: string, mark = ''): string {
  if (!MAY_ROUND.test(json)) return json
  return json.replace(STRING_OR_NUMBER, (token) =>
    token[0] !== '"' && wouldRound(token) ? `"${mark}${token}"` : token,
  )
}

/** Random, so that no string of a model's can pass for a number. */
const MARK = `exact${newId()}x`
const MARKED_NUMBER = new RegExp(`"${MARK}([\\d.eE+-]+)"`, 'g')

/** For JSON that is only passed on. `restoreNumbers` puts its numbers back once it is text again. */
export const parseExact = (json: string): unknown => JSON.parse(quoteLongNumbers(json, MARK))

export const restoreNumbers = (json: string): string => json.replace(MARKED_NUMBER, '$1')

export const stringifyExact = (value: unknown): string => restoreNumbers(JSON.stringify(value))

/** Deep equality of JSON values. Key order does not count, and undefined equals absent. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => sameValue(item, b[index]))
  if (!isObject(a) || !isObject(b)) return a === b
  return Object.keys({ ...a, ...b }).every((key) => sameValue(a[key], b[key]))
}
