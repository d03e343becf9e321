import * as z from 'zod/mini'
import type { JsonObject } from '../util/json'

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
      return schema.safeParse(Object.fromEntries(present))
    },
  }
}
