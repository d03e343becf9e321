import type { Budget, ModelRef, Provider } from '../schema'
import { InputError } from '../util/errors'
import { parseObject, type JsonObject } from '../util/json'
import { roundsProblem } from '../util/limits'
import { oneLine } from '../util/text'

// Readers for the values of flags and task files. Each refuses what it does not understand.

/** Prefixes the message of an `InputError` with where it arose: `task "Digest": daily: …`. */
export function within<T>(place: string, work: () => T): T {
  const locate = (error: unknown): never => {
    throw error instanceof InputError ? new InputError(`${place}: ${error.message}`) : error
  }
  try {
    const result = work()
    return result instanceof Promise ? (result.catch(locate) as T) : result
  } catch (error) {
    return locate(error)
  }
}

export function oneOf<const T extends string>(text: string, choices: readonly T[]): T {
  const choice = choices.find((each) => each === text.trim().toLowerCase())
  if (choice) return choice
  throw new InputError(`"${text}" is not one of ${choices.join(', ')}.`)
}

/** "5000", "50,000", "50k", "1.5M", "1,5k". */
export function parseCount(text: string): number {
  const [, digits = '', scale] = /^(.*?) ?([km])?$/s.exec(text.trim().toLowerCase()) ?? []
  const isWhole = /^(\d+(\.00?)?|[1-9]\d{0,2}([,_ ]\d{3})+)$/.test(digits)
  const count = scale
    ? decimalOf(digits) * (scale === 'm' ? 1e6 : 1e3)
    : Number(isWhole && digits.replace(/[,_ ]/g, ''))
  if (count >= 1 && count <= Number.MAX_SAFE_INTEGER) return Math.round(count)
  throw new InputError(`"${text}" is not a whole number above zero, such as 5000 or 50k.`)
}

export function parseRounds(text: string): number {
  const rounds = /^\s*\d+\s*$/.test(text) ? Number(text) : NaN
  const problem = roundsProblem(rounds)
  if (problem) throw problem
  return rounds
}

/** "0.5", "0,5" or "1,000.5". NaN for the rest, and for "1,500", which can be read both ways. */
export function decimalOf(text: string): number {
  const digits = text.trim()
  if (/^[1-9]\d{0,2}(,\d{3})+\.\d+$/.test(digits)) return Number(digits.replaceAll(',', ''))
  const isPlain = /^\d*[.,]?\d+$/.test(digits) && !/^[1-9]\d{0,2},\d{3}$/.test(digits)
  return isPlain ? Number(digits.replace(',', '.')) : NaN
}

/** The reverse of `decimalOf`. `String` would write a small number with an exponent. */
export const decimalText = (value: number | undefined): string =>
  value?.toLocaleString('en', { useGrouping: false, maximumFractionDigits: 20 }) ?? ''

export function parseDollars(text: string): number {
  const usd = decimalOf(text.trim().replace(/^\$|(usd|\$)$/gi, ''))
  if (Number.isFinite(usd)) return usd
  throw new InputError(`"${text}" is not an amount of US dollars, such as 0.50 or 1500.`)
}

/** One limit of a budget, as it is typed in the app. Undefined when there is to be none. */
export function parseLimit(unit: keyof Budget, text: string): number | undefined {
  const limit = orNone(text.trim() || 'none', unit === 'usd' ? parseDollars : parseCount)
  if (limit !== 0) return limit
  throw new InputError('A budget must be above zero. Leave it empty for no limit.')
}

/** For a form, which shows the error beside its field. */
export function orError<T>(parse: () => T): T | InputError {
  try {
    return parse()
  } catch (error) {
    if (error instanceof InputError) return error
    throw error
  }
}

export function parseWebUrl(text: string): string {
  const url = text.trim()
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url
  // Not quoted, because a webhook's address is a secret.
  throw new InputError('Give an address that starts with https:// or http://.')
}

export function parseJsonObject(text: string): JsonObject {
  const value = parseObject(text)
  if (value) return value
  throw new InputError(`${text} is not a JSON object, such as {"path": "notes"}.`)
}

/** The names in a list whose items may themselves be separated by commas. */
export const splitNames = (items: string[]): string[] => [
  ...new Set(
    items.flatMap((item) => item.split(/[,\n]/).map((name) => name.trim())).filter(Boolean),
  ),
]

export const parseToolList = (items: string[]): string[] =>
  splitNames(items).filter((name) => name !== 'none')

export const sameName = (a: string, b: string): boolean =>
  a.trim().toLowerCase() === b.trim().toLowerCase()

/** `wanted`, with a number if it is taken. The name is added to `taken`, which is in lower case. */
export function freeName(wanted: string, taken: Set<string>): string {
  for (let number = 1; ; number++) {
    const name = oneLine(wanted, 100) + (number > 1 ? ` ${number}` : '')
    if (taken.has(name.toLowerCase())) continue
    taken.add(name.toLowerCase())
    return name
  }
}

export function findNamed<T extends { id: string; name: string }>(
  what: string,
  rows: T[],
  idOrName: string,
): T {
  const found =
    rows.find(({ id }) => id === idOrName) ?? rows.find(({ name }) => sameName(name, idOrName))
  if (found) return found
  const known = rows.slice(0, 10).map(({ name }) => name)
  const hint = known.length > 0 ? `Choose from: ${known.join(', ')}.` : 'There are none yet.'
  throw new InputError(`No ${what} is called "${idOrName}". ${hint}`)
}

/** For a setting that the word "none" clears. */
export const orNone = <T>(text: string, parse: (text: string) => T): T | undefined =>
  text.trim().toLowerCase() === 'none' ? undefined : parse(text)

/** Two keys, because the names of models hold slashes and colons of their own. */
export interface ModelSpec {
  model?: string
  provider?: string
}

export function modelFromSpec({ model, provider }: ModelSpec, known: Provider[]): ModelRef | null {
  if (model?.trim()) {
    const providerId = provider === undefined ? '' : findNamed('provider', known, provider).id
    return { providerId, model: model.trim() }
  }
  if (provider !== undefined) throw new InputError('"provider" needs "model" as well.')
  return null
}

export function specOfModel(ref: ModelRef | null | undefined, known: Provider[]): ModelSpec {
  return { model: ref?.model, provider: known.find(({ id }) => id === ref?.providerId)?.name }
}
