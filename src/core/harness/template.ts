import type { HarnessStep, ToolCall } from '../schema'
import { replaceSecrets, secretPlaceholder, secretsNamedIn } from '../schema/secret'
import { coerce, typesOf } from '../schema/tool-input'
import {
  isObject,
  parseExact,
  parseObject,
  quoteLongNumbers,
  stringifyExact,
  type JsonObject,
} from '../util/json'
import { asText, pathOf } from './data'
import { isForEach } from './items'

// A secret's placeholder is left for the host.
const VARIABLE = /\{\{(?! *secret\.)([^{}]*)\}\}/g
const OWN_SECRET = /((?:\{\{|%7B%7B)(?: |%20)*secret\.[\w-]+(?: |%20)*(?:\}\}|%7D%7D))/i
const IN_QUERY_VALUE = /[?&][^\s=&#?]+=[^\s&#]*$/
/** Valid in a query as it is. A plus stands for a space only between words, unlike in `C++`. */
const ENCODED = /^(?:[^\s&#%+]|%[\da-f]{2}|(?<=[^+])\+(?=[^+]))*$/i
const NEXT_PARAMETER = /&(?=[\w.[\]-]+=)/

export function variablesIn(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map(([, name = '']) => name.trim())
}

/** The variable of a template that holds nothing else. */
export function onlyVariableIn(template: string): string | undefined {
  const [variable, second] = variablesIn(template)
  return second === undefined && !template.replace(VARIABLE, '').trim() ? variable : undefined
}

export interface Variable {
  /** `input`, `item`, `steps` and so on. */
  root: string
  /** For `steps`. */
  step?: string
  /** The fields that follow. */
  path: string[]
}

export function parseVariable(variable: string): Variable {
  const [root = '', ...rest] = pathOf(variable)
  return root === 'steps'
    ? { root, step: rest[0] ?? '', path: rest.slice(1) }
    : { root, path: rest }
}

const disarm = (text: string, own: string[] = []): string =>
  replaceSecrets(text, (name) =>
    own.includes(name) ? secretPlaceholder(name) : `[secret.${name}]`,
  )

/**
 * Inserted text is never expanded again: not here, and not by the host if it names a secret.
 * `textOf` also gets the part of the template that comes before the variable.
 */
export function fill(
  template: string,
  textOf: (variable: string, before: string) => string,
): string {
  const parts = template.split(OWN_SECRET)
  // A part is disarmed as a whole, because two values side by side could spell a placeholder.
  const fillPart = (part: string, index: number): string =>
    disarm(
      part.replace(VARIABLE, (_, name: string, at: number) =>
        textOf(name.trim(), parts.slice(0, index).join('') + part.slice(0, at)),
      ),
    )
  return parts.map((part, index) => (index % 2 === 1 ? part : fillPart(part, index))).join('')
}

/** A variable as text, and as the list, object or number that it may be. */
export interface Inserted {
  text: string
  value: unknown
  /** The user wrote it, as the task's prompt or a chat message. */
  isOwn?: boolean
}

/**
 * An argument that is only one variable keeps its type, unless `parameters`, the tool's schema,
 * asks for text there.
 */
export function fillArguments(
  given: JsonObject,
  parameters: unknown,
  lookUp: (variable: string) => Inserted,
): Pick<ToolCall, 'arguments' | 'exactJson'> {
  function fillText(template: string, schema: JsonObject, name: string): unknown {
    const only = onlyVariableIn(template)
    const kept = only === undefined ? undefined : lookUp(only).value
    const filled =
      kept !== undefined && keepsType(kept, schema)
        ? kept
        : fill(template, (variable, before) =>
            name === 'url' && IN_QUERY_VALUE.test(blanked(before))
              ? inQuery(variable, lookUp(variable))
              : inText(lookUp(variable).text, template, before),
          )
    // Text that the tool would parse is parsed here, since JSON's escapes can hide a placeholder.
    const value = coerce(filled, schema)
    if (typeof value === 'string') return value
    return parseExact(disarm(stringifyExact(value), secretsNamedIn(template)))
  }

  function fillValue(value: unknown, declared: unknown, name: string): unknown {
    const schema = isObject(declared) ? declared : {}
    if (typeof value === 'string')
      return variablesIn(value).length > 0 ? fillText(value, schema, name) : value
    if (Array.isArray(value)) return value.map((item) => fillValue(item, schema.items, name))
    if (!isObject(value)) return value
    const properties = isObject(schema.properties) ? schema.properties : {}
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [
        key,
        fillValue(inner, properties[key] ?? schema.additionalProperties, key),
      ]),
    )
  }

  const json = asText(fillValue(given, parameters, ''))
  const quoted = quoteLongNumbers(json)
  return {
    arguments: JSON.parse(quoted) as JsonObject,
    ...(quoted !== json && { exactJson: json }),
  }
}

function keepsType(value: unknown, schema: JsonObject): boolean {
  const types = typesOf(schema)
  const type = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value
  return type !== 'string' && (types.includes(type) || !types.includes('string'))
}

const blanked = (template: string): string => template.replace(VARIABLE, '0')

/**
 * A field, an item or an event is data, and is always escaped. An input or a whole output may have
 * been written for this place, and is not encoded a second time.
 */
function inQuery(variable: string, { text, isOwn }: Inserted): string {
  const { root, path } = parseVariable(variable)
  const isData = path.length > 0 || root === 'item' || root === 'event'
  const value = isData ? text : text.trim()
  const parts = isOwn ? value.split(NEXT_PARAMETER) : [value]
  if (!isData && parts.every((part) => ENCODED.test(part))) return value
  // Unlike `encodeURIComponent`, this takes half a surrogate pair.
  return `${new URLSearchParams({ '': disarm(value) })}`.slice(1).replaceAll('+', '%20')
}

/** Between the quotes of a JSON text, a value must not end its string. */
function inText(text: string, template: string, before: string): string {
  const isQuoted = before.replace(/\\./g, '').split('"').length % 2 === 0
  return isQuoted && parseObject(blanked(template)) ? JSON.stringify(text).slice(1, -1) : text
}

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn)

/** The templates that are filled for each item, or once in a step that has no for-each. */
export function workTemplatesOf(step: HarnessStep): string[] {
  if (step.kind === 'command') return []
  if (step.kind === 'approval') return [step.prompt]
  if (step.kind === 'agent') return [step.prompt, step.instructions ?? '']
  return stringsIn(step.arguments)
}

export const templatesOf = (step: HarnessStep): string[] => [
  ...(isForEach(step) ? [step.forEach] : []),
  ...workTemplatesOf(step),
]
