// An `output` schema as the editor's rows of fields, and back. Keywords that a row does not show stay.
import { isObject, sameValue, type JsonObject } from '@core/util/json'

export interface Field {
  name: string
  schema: unknown
  isRequired: boolean
}

export const FIELD_TYPES: Record<string, JsonObject> = {
  Text: { type: 'string' },
  Number: { type: 'number' },
  'Yes or no': { type: 'boolean' },
  Date: { type: 'string', format: 'date' },
  'List of texts': { type: 'array', items: { type: 'string' } },
}

/** Undefined for a schema that only the JSON view can show. */
export function typeNameOf(schema: unknown): string | undefined {
  const { description, ...rest } = isObject(schema) ? schema : {}
  return Object.keys(FIELD_TYPES).find((name) => sameValue(FIELD_TYPES[name], rest))
}

export function withType(schema: unknown, typeName: string): JsonObject {
  return {
    ...FIELD_TYPES[typeName],
    description: isObject(schema) ? schema.description : undefined,
  }
}

/** Undefined unless the schema is an object with named fields. */
export function fieldsIn(schema: JsonObject | undefined): Field[] | undefined {
  if (schema?.type !== 'object' || !isObject(schema.properties)) return undefined
  const required = Array.isArray(schema.required) ? schema.required : []
  return Object.entries(schema.properties).map(([name, inner]) => ({
    name,
    schema: inner,
    isRequired: required.includes(name),
  }))
}

export function withFields(schema: JsonObject | undefined, fields: Field[]): JsonObject {
  // A repeated name would replace the first in silence. With no name, it keeps the step from being saved.
  const named = fields.map((field, index) => {
    const name = field.name.trim()
    return { ...field, name: isRepeated(fields, index) ? '' : name }
  })
  return {
    ...schema,
    type: 'object',
    required: named.flatMap(({ name, isRequired }) => (isRequired ? name : [])),
    properties: Object.fromEntries(named.map(({ name, schema: inner }) => [name, inner])),
  }
}

export const isRepeated = (fields: Field[], index: number): boolean =>
  fields.findIndex(({ name }) => name.trim() === fields[index]?.name.trim()) < index
