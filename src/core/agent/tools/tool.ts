import type { Plan, Run, ToolSchema } from '../../schema'
import type { AppContext, Transaction } from '../../store/transact'
import { InputError } from '../../util/errors'
import type { JsonObject } from '../../util/json'

export interface ToolContext {
  tx: Transaction
  run: Run
  now: number
  timeZone: string
}

/** A tool that touches only Zod's own data. An `InputError` that it throws goes to the model. */
export interface OwnTool extends ToolSchema {
  /** A rehearsal only pretends to run it. */
  writes?: boolean
  makesTask?: boolean
  /** A question for the user to answer first, if the call needs one. */
  confirm?(
    input: JsonObject,
    context: AppContext & { run: Run; plan: Plan },
  ): Promise<string | undefined>
  run(input: JsonObject, context: ToolContext): Promise<string> | string
}

/** A schema of text arguments, each with its description. A name that ends in `?` is optional. */
export function textArguments(described: Record<string, string>): JsonObject {
  const names = Object.keys(described)
  const required = names.filter((name) => !name.endsWith('?'))
  const property = ([name, description]: [string, string]): [string, JsonObject] => [
    name.replace('?', ''),
    { type: 'string', ...(description && { description }) },
  ]
  return {
    type: 'object',
    properties: Object.fromEntries(Object.entries(described).map(property)),
    ...(required.length > 0 && { required }),
  }
}

export function optionalText(
  input: JsonObject,
  name: string,
  maxLength = 2_000,
): string | undefined {
  const value = input[name] ?? ''
  if (typeof value === 'object') throw new InputError(`"${name}" must be text.`)
  const text = String(value).trim()
  if (text.length > maxLength)
    throw new InputError(`"${name}" is too long: the limit is ${maxLength} characters.`)
  return text || undefined
}

export function requiredText(input: JsonObject, name: string, maxLength?: number): string {
  const text = optionalText(input, name, maxLength)
  if (text === undefined) throw new InputError(`"${name}" is missing.`)
  return text
}
