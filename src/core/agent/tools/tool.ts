import * as z from 'zod/mini'
import type { RunContext } from '../../runs/context'
import type { Run, ToolSchema } from '../../schema'
import { toolInput, type InputOfShape } from '../../schema/tool-input'
import type { Transaction } from '../../store/transact'
import { InputError } from '../../util/errors'
import type { JsonObject } from '../../util/json'

export interface ToolContext {
  tx: Transaction
  run: Run
  now: number
  timeZone: string
}

type ConfirmContext = Pick<RunContext, 'store' | 'hostTools' | 'run' | 'plan'>

/** What decides whether a tool is worth its tokens in a run. */
export interface Situation {
  isChat: boolean
  hasTasks: boolean
  /** It has more than the default rounds, so its early results may be shortened. */
  isLong: boolean
}

/** A tool that touches only Zod's own data. An `InputError` that it throws goes to the model. */
export interface OwnTool<Input = JsonObject> extends ToolSchema {
  /** A rehearsal only pretends to run it. */
  writes?: boolean
  makesTask?: boolean
  /** If absent, it is always offered. */
  isUseful?(situation: Situation): boolean
  /** Fewer than `parameters`, for a run that nobody watches. */
  parametersInTask?(): JsonObject
  /** A question for the user to answer first, if the call needs one. */
  confirm?(input: Input, context: ConfirmContext): Promise<string | undefined>
  run(input: Input, context: ToolContext): Promise<string> | string
}

export function defineOwnTool<Shape extends z.core.$ZodShape>({
  input: shape,
  confirm,
  run,
  ...tool
}: Omit<OwnTool<InputOfShape<Shape>>, 'parameters'> & { input: Shape }): OwnTool {
  const input = toolInput(shape)
  function parse(given: JsonObject): InputOfShape<Shape> {
    const { success, data, error } = input.parse(given)
    if (success) return data
    throw new InputError(
      error.issues.map(({ path, message }) => `"${path.join('.')}" ${message}`).join(' '),
    )
  }
  return {
    ...tool,
    get parameters() {
      return input.parameters()
    },
    confirm: confirm && (async (given, context) => confirm(parse(given), context)),
    run: (given, context) => run(parse(given), context),
  }
}

export const MAX_TEXT_LENGTH = 2_000

/** Takes a number or a boolean as text too, and blank text as missing. */
const trimmed = z.transform((value) =>
  typeof value === 'object' ? value : String(value ?? '').trim() || undefined,
)

function checkedText(description: string, maxLength: number): z.ZodMiniString<string> {
  return z
    .string({ error: ({ input }) => (input === undefined ? 'is missing.' : 'must be text.') })
    .check(
      // Not `z.maxLength`, which would also be sent to the model.
      z.refine(
        (text) => text.length <= maxLength,
        `is too long: the limit is ${maxLength} characters.`,
      ),
      ...(description ? [z.describe<string>(description)] : []),
    )
}

export const requiredText = (
  description = '',
  maxLength = MAX_TEXT_LENGTH,
): z.ZodMiniType<string> => z.pipe(trimmed, checkedText(description, maxLength))

export const optionalText = (
  description = '',
  maxLength = MAX_TEXT_LENGTH,
): z.ZodMiniOptional<z.ZodMiniType<string | undefined>> =>
  z.optional(z.pipe(trimmed, z.optional(checkedText(description, maxLength))))
