import * as z from 'zod/mini'
import { isObject, type JsonObject } from '../util/json'
import { MAX_ROUNDS } from '../util/limits'

// zod/mini, because every runner and command loads these schemas, and it starts much faster.

export const id = z.string().check(z.minLength(1))
export const strings = z.array(z.string())
/** Epoch milliseconds, within the range of a `Date`. */
export const instant = z.number().check(z.gte(0), z.lte(8e15))
/** How many times the model may call tools before it must answer. */
export const roundLimit = z.int().check(z.gte(1), z.lte(MAX_ROUNDS))
// Not `z.record`, which makes a copy without a key named `__proto__`.
export const jsonObject = z.custom<JsonObject>(isObject, 'expected an object')

/** A field that is null until it is set. */
export const orNull = <T extends z.ZodMiniType>(
  schema: T,
): z.ZodMiniDefault<z.ZodMiniNullable<T>> => z._default(z.nullable(schema), null)

export const listOf = <T extends z.ZodMiniType>(item: T): z.ZodMiniDefault<z.ZodMiniArray<T>> =>
  z._default(z.array(item), () => [])

type Defaults<Shape> = {
  [K in keyof Shape as Shape[K] extends z.ZodMiniDefault ? K : never]: z.infer<Shape[K]>
}

/** The fields of a record that have defaults, with those values. */
export function defaultsOf<Shape extends object>({ shape }: { shape: Shape }): Defaults<Shape> {
  const entries = Object.entries(shape).flatMap(([key, field]) =>
    field instanceof z.ZodMiniDefault ? [[key, field.def.defaultValue]] : [],
  )
  return Object.fromEntries(entries) as Defaults<Shape>
}
