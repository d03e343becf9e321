// A step's `output`, as it is checked on saving: the JSON Schema itself, and the fields it declares.
import { messageOf } from '../util/errors'
import { isObject, type JsonObject } from '../util/json'
import { promptSizeProblem } from '../util/limits'
import { nameFields } from './data'
import { misfitsOf } from './output'

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']

/** The validator passes over a keyword that it does not know, so a misspelt one is caught here. */
const KEYWORDS = {
  schema:
    'items contains additionalProperties unevaluatedItems unevaluatedProperties propertyNames not if then else',
  schemas: 'prefixItems allOf anyOf oneOf',
  named: 'properties patternProperties dependentSchemas $defs definitions',
  number:
    'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
  list: 'required enum examples',
  text: 'pattern format title description $schema $id $ref $comment',
  other: 'type const default uniqueItems dependentRequired deprecated readOnly writeOnly',
}

const kindOf = (keyword: string): string | undefined =>
  Object.entries(KEYWORDS).find(([, words]) => words.split(' ').includes(keyword))?.[0]

export function outputProblem(schema: JsonObject): string | undefined {
  const tooLong = promptSizeProblem(JSON.stringify(schema), 'fields of the output')
  const [problem = tooLong?.message] = problemsIn(schema, 'output', schema)
  if (problem) return problem
  try {
    misfitsOf({}, schema)
    return undefined
  } catch (error) {
    return `The output's schema cannot be used: ${messageOf(error).split('\n')[0]}`
  }
}

function* problemsIn(schema: unknown, place: string, root: JsonObject): Generator<string> {
  if (typeof schema === 'boolean') return
  if (!isObject(schema)) return yield `${place} must be a schema, such as { type: string }.`
  for (const [keyword, value] of Object.entries(schema)) {
    const [kind, at] = [kindOf(keyword), `${place}.${keyword}`]
    if (!kind && !keyword.startsWith('x-'))
      yield `${at} is not a JSON Schema keyword. Fields go under "properties".`
    else if (kind === 'schema') yield* problemsIn(value, at, root)
    else if (kind === 'number' && typeof value !== 'number') yield `${at} must be a number.`
    else if (kind === 'text' && typeof value !== 'string') yield `${at} must be text.`
    else if ((kind === 'list' || kind === 'schemas') && !Array.isArray(value))
      yield `${at} must be a list.`
    else if (kind === 'named' && !isObject(value)) yield `${at} must be names with their schemas.`
    else if (kind === 'named' || kind === 'schemas')
      for (const [name, inner] of Object.entries(value as object))
        yield* problemsIn(inner, `${at}.${name}`, root)
  }

  const { type, required, properties, pattern, patternProperties, $ref } = schema
  for (const each of type === undefined ? [] : [type].flat())
    if (!TYPES.includes(each as string))
      yield `${place}.type: ${JSON.stringify(each)} is not one of ${TYPES.map((name) => `"${name}"`).join(', ')}.`
  if (Array.isArray(schema.enum) && schema.enum.length === 0) yield `${place}.enum is empty.`
  if (isObject(properties) && '' in properties)
    yield 'Each field of the output needs a name of its own.'
  if (Array.isArray(required) && isObject(properties) && !isOpen(schema))
    for (const name of required)
      if (!Object.hasOwn(properties, name))
        yield `${place}.required names "${name}", which is not among its properties.`
  for (const source of [pattern ?? '', ...Object.keys(patternProperties ?? {})])
    if (!isPattern(String(source))) yield `${place}: "${source}" is not a regular expression.`
  if (typeof $ref === 'string' && !targetOf($ref, root))
    yield `${place}.$ref must name a part of this schema, such as "#/$defs/NAME".`
}

function isPattern(source: string): boolean {
  try {
    return !!new RegExp(source, 'u')
  } catch {
    return false
  }
}

/** What a `$ref` points to. */
export function targetOf(ref: string, root: JsonObject): JsonObject | undefined {
  const [start, ...keys] = ref.split('/')
  const target = keys.reduce<unknown>((part, key) => isObject(part) && part[key], root)
  return start === '#' && isObject(target) ? target : undefined
}

/** It allows, or may declare elsewhere, fields that are not among its `properties`. */
const isOpen = (schema: JsonObject): boolean =>
  ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref'].some(
    (keyword) => schema[keyword],
  )

/** The schema of one field. Undefined if the schema does not declare it. */
export function fieldSchema(schema: unknown, key: string): unknown {
  if (!isObject(schema)) return undefined
  const { properties, items, prefixItems, type } = schema
  if (isObject(properties)) return Object.hasOwn(properties, key) ? properties[key] : undefined
  if (key === 'length' && type === 'array') return { type: 'integer' }
  return /^\d+$/.test(key) && !prefixItems ? items : undefined
}

/** The schema at a path, or why the path cannot exist. `name` stands for the whole value. */
export function schemaAt(
  root: unknown,
  path: string[],
  name: string,
): { schema?: unknown; problem?: string } {
  let schema = root
  for (const [depth, key] of path.entries()) {
    const inner = fieldSchema(schema, key)
    if (inner === undefined && isObject(schema) && !isOpen(schema)) {
      const { type, properties } = schema
      const missing = `${[name, ...path.slice(0, depth)].join('.')} has no field "${key}".`
      if (isObject(properties))
        return { problem: `${missing} ${nameFields(Object.keys(properties))}` }
      if (type === 'array' && !/^\d+$/.test(key))
        return { problem: `${missing} It is a list: take an item by its number, from 0.` }
      if (typeof type === 'string' && type !== 'array' && type !== 'object')
        return { problem: `${missing} Its type is ${type}.` }
    }
    schema = inner
  }
  return { schema }
}
