import type { ToolSchema } from '../schema'
import { isObject, type JsonObject } from '../util/json'

/** What one schema, with all its branches, says about an object's properties. */
interface Shape {
  /** Each property's schemas, without repeats. */
  properties: Map<string, unknown[]>
  required: string[]
}

/** Ends a schema whose branches refer to each other. */
const MAX_DEPTH = 8

/**
 * Providers take only a plain object schema at the root of a tool's arguments. The branches of
 * `anyOf`, `oneOf` and `allOf` are folded into it, and the description says which go together.
 * The tool itself still checks its arguments against the full schema.
 */
export function withPlainRoot(tool: ToolSchema): ToolSchema {
  const { anyOf, oneOf, allOf, $ref, not, enum: values, ...root } = tool.parameters
  if (!(anyOf ?? oneOf ?? allOf ?? $ref ?? not ?? values)) {
    return { ...tool, parameters: { ...root, type: 'object', properties: root.properties ?? {} } }
  }
  const shape = shapeOf(tool.parameters, tool.parameters, 0)
  const properties = [...shape.properties].map(([name, schemas]) => [
    name,
    schemas.length > 1 ? { anyOf: schemas } : schemas[0],
  ])
  const choices = listOf(anyOf ?? oneOf).map((branch) =>
    shapeOf(branch, tool.parameters, 0).required.join(' + '),
  )
  const hint = choices.every(Boolean) && new Set(choices).size > 1
  return {
    name: tool.name,
    description: hint ? `${tool.description} Give ${choices.join(', or ')}.` : tool.description,
    parameters: {
      ...root,
      type: 'object',
      properties: Object.fromEntries(properties),
      required: shape.required,
    },
  }
}

function shapeOf(schema: unknown, root: JsonObject, depth: number): Shape {
  if (!isObject(schema) || depth > MAX_DEPTH) return { properties: new Map(), required: [] }
  const shapesOf = (branches: unknown): Shape[] =>
    listOf(branches).map((branch) => shapeOf(branch, root, depth + 1))
  const all = shapesOf([...listOf(schema.allOf), resolve(schema.$ref, root)])
  const alternatives = [shapesOf(schema.anyOf), shapesOf(schema.oneOf)]

  const own = Object.entries(isObject(schema.properties) ? schema.properties : {})
  const properties = new Map(own.map(([name, property]) => [name, [property]]))
  for (const [name, schemas] of [all, ...alternatives].flat().flatMap((s) => [...s.properties])) {
    const known = properties.get(name) ?? []
    const seen = known.map((each) => JSON.stringify(each))
    properties.set(name, [...known, ...schemas.filter((s) => !seen.includes(JSON.stringify(s)))])
  }

  const requiredByEach = ([first, ...others]: Shape[]): string[] =>
    first?.required.filter((name) => others.every(({ required }) => required.includes(name))) ?? []
  const required = [
    ...listOf(schema.required).map(String),
    ...all.flatMap((shape) => shape.required),
    ...alternatives.flatMap(requiredByEach),
  ]
  return { properties, required: [...new Set(required)] }
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])

function resolve(ref: unknown, root: JsonObject): unknown {
  if (typeof ref !== 'string' || !ref.startsWith('#/')) return undefined
  return ref
    .split('/')
    .slice(1)
    .reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root)
}
