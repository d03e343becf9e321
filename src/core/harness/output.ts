// Asking a model for an answer that fits a step's `output`, and reading it.
// No provider's structured output is used: some servers then stop calling tools, some take only part
// of JSON Schema, and a model that is forced into a shape makes up the values that it lacks.
import { Validator, type OutputUnit } from '@cfworker/json-schema'
import { coerce } from '../schema/tool-input'
import { isObject, parseObject, sameValue, stringifyExact, type JsonObject } from '../util/json'
import { oneLine } from '../util/text'
import { jsonIn, withoutFence } from './data'

const MAX_REASONS = 8
const MAX_ERRORS = 200
const PASSED_ON = ['additionalProperties', 'unevaluatedProperties']
const ASK = 'Your final answer must be only JSON: the data itself, fitting this JSON Schema.\n'

export const outputInstruction = (schema: JsonObject): string => ASK + JSON.stringify(schema)

/** The reverse of `outputInstruction`, for the demo provider. */
export const outputAskedIn = (system: string): JsonObject | undefined =>
  parseObject(system.split(ASK)[1]?.split('\n', 1)[0] ?? '')

export const correction = (misfit: string, schema: JsonObject): string =>
  `That answer cannot be used. ${misfit}\nAnswer again, with no other words. Take the values from what you were given, and make none up.\n${outputInstruction(schema)}`

/** The answer's one value that fits, or the reasons that there is none. */
export function readOutput(
  text: string,
  schema: JsonObject,
): { value: unknown; misfit?: undefined } | { misfit: string } {
  const { values, broken } = jsonIn(text)
  const isBareText = schema.type === 'string' && typeof values[0] !== 'string'
  const found = (isBareText ? [withoutFence(text)] : values)
    .filter((value) => !isSchemaRepeated(value, schema))
    .map((value) => coerce(value, schema))
  const fitting = found.filter((value) => misfitsOf(value, schema).length === 0)
  const [value] = fitting
  if (broken && !isBareText && fitting.length === 0)
    return { misfit: `Its JSON is not valid: ${broken}.` }
  if (fitting.some((other) => !sameValue(other, value)))
    return { misfit: 'It holds several different JSON values, and only one is wanted.' }
  if (fitting.length > 0) return { value }
  if (found.length === 0)
    return { misfit: values.length > 0 ? 'It is a schema, and not the data.' : 'It holds no JSON.' }
  const longest = found.reduce((a, b) =>
    stringifyExact(b).length > stringifyExact(a).length ? b : a,
  )
  return { misfit: misfitsOf(longest, schema).slice(0, MAX_REASONS).join(' ') }
}

/** Small models do this, and it would fit a schema that requires nothing. */
const isSchemaRepeated = (value: unknown, { properties }: JsonObject): boolean =>
  isObject(value) &&
  value.type === 'object' &&
  isObject(value.properties) &&
  isObject(properties) &&
  !('properties' in properties)

export function misfitsOf(value: unknown, schema: JsonObject): string[] {
  // The validator writes to the schema that it is given.
  const validator = new Validator(JSON.parse(JSON.stringify(schema)), '2020-12', false)
  const { errors } = validator.validate(JSON.parse(stringifyExact(value)))
  const isInside = (inner: OutputUnit, outer: OutputUnit): boolean =>
    inner.keywordLocation.startsWith(`${outer.keywordLocation}/`)
  // An error with others inside it only says that they happened. In a closed object, a field that
  // fails its own schema is also reported as unwanted.
  const causes = errors
    .slice(0, MAX_ERRORS)
    .filter((error, _, some) =>
      error.keyword === 'false'
        ? !some.some(
            ({ keyword, instanceLocation }) =>
              keyword !== 'false' &&
              `${instanceLocation}/`.startsWith(`${error.instanceLocation}/`),
          )
        : !PASSED_ON.includes(error.keyword) && !some.some((other) => isInside(other, error)),
    )
  return (causes.length > 0 ? causes : errors).map(({ instanceLocation, error, keyword }) => {
    const field = decodeURIComponent(instanceLocation).slice(2).replaceAll('/', '.')
    const reason = keyword === 'false' ? 'This field is not wanted.' : oneLine(error, 200)
    const plain = reason.replace(/^Instance type/, 'Type').replace(/^Instance/, 'It')
    return field ? `At "${field}": ${plain}` : plain
  })
}
