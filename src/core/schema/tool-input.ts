import * as z from 'zod/mini'
import { isObject, type JsonObject } from '../util/json'

export type InputOfShape<Shape extends z.core.$ZodShape> = z.infer<z.ZodMiniObject<Shape>>

/** A tool's arguments, declared once as a zod shape: the JSON Schema for the model, and the check. */
export function toolInput<Shape extends z.core.$ZodShape>(
  shape: Shape,
): {
  parameters(): JsonObject
  parse(given: JsonObject): z.core.util.SafeParseResult<InputOfShape<Shape>>
} {
  const schema = z.object(shape)
  let parameters: JsonObject | undefined
  function describe(): JsonObject {
    const { $schema, additionalProperties, ...rest } = z.toJSONSchema(schema, {
      // A model should not be told the value that stands in for a missing argument.
      override: ({ jsonSchema }) => delete jsonSchema.default,
    })
    return rest
  }
  return {
    parameters: () => (parameters ??= describe()),
    parse(given) {
      // Models often send null for an argument that they mean to leave out.
      const present = Object.entries(given).filter(([, value]) => value !== null)
      return schema.safeParse(coerce(Object.fromEntries(present), (parameters ??= describe())))
    },
  }
}

/** Models often quote a value: `"10"` for a number, `"true"`, or a list as its JSON. */
export function coerce<T>(value: T, schema: unknown): T {
  if (!isObject(schema)) return value
  if (typeof value === 'string') return unquote(value, typesOf(schema)) as T
  if (Array.isArray(value)) return value.map((item) => coerce(item, schema.items)) as T
  const { properties } = schema
  if (!isObject(value) || !isObject(properties)) return value
  const entries = Object.entries(value).map(([name, item]) => [
    name,
    coerce(item, properties[name]),
  ])
  return Object.fromEntries(entries) as T
}

/** An undefined entry stands for a schema that names no type, and so takes any. */
export function typesOf({ type, anyOf, oneOf }: JsonObject): unknown[] {
  const options = anyOf ?? oneOf
  return Array.isArray(options) ? options.filter(isObject).flatMap(typesOf) : [type].flat()
}

function unquote(text: string, types: unknown[]): unknown {
  // A number that JavaScript would round stays as its digits.
  if (types.includes('string') || types.includes(undefined) || /\d{16}/.test(text)) return text
  try {
    const value: unknown = JSON.parse(text)
    const type = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value
    return types.includes(type) || (Number.isInteger(value) && types.includes('integer'))
      ? value
      : text
  } catch {
    return text
  }
}
