import type { z } from 'zod'
import type { Access, HostCall, HostTool, Review } from '@core/api/types'
import type { Grant, ToolResult } from '@core/schema'
import { siteGrant } from '@core/schema/grant'
import { toolInput, type InputOfShape } from '@core/schema/tool-input'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import type { JsonObject } from '@core/util/json'
import { describeIssues } from '../base/issues'

/** Plain text is a result with the status `ok`. */
export type ToolOutput = string | (Pick<ToolResult, 'text'> & Partial<ToolResult>)

export interface Tool<Input = JsonObject> {
  schema: HostTool
  /** What it throws becomes an error that the model reads, except for the classes below. */
  run(
    input: Input,
    access: Access,
    signal: AbortSignal,
    step?: HostCall['step'],
  ): Promise<ToolOutput>
  /**
   * Decides about each call, in place of the grant that has the tool's name. It changes nothing.
   * What it throws goes to the model, and the user is not asked.
   */
  review?(input: Input, access: Access): Promise<Review>
  /** A tool that could do nothing is not offered, which saves its tokens. */
  isUsable?(access: Access): Promise<boolean> | boolean
  /** What a model must know to use it, such as the names of its folders. */
  brief?(access: Access): Promise<string | undefined> | string | undefined
  /** It gets its arguments from `parseExact`, and restores their numbers when it sends them on. */
  forwardsJson?: true
}

/** A fetch came to a site that no grant covers, and sent nothing there. */
export class NeedsGrant extends Error {
  /** `url` is shown to the user, so it holds no secret. */
  constructor(
    readonly url: Pick<URL, 'host' | 'href'>,
    readonly grant: Grant = siteGrant(url.host),
  ) {
    super(`${url.host} is not allowed here. It needs the grant ${grant}.`)
  }
}

/** A call went out and no answer came, so it may have taken effect. */
export class OutcomeUnknown extends Error {}

/** A call was stopped before it went out, so the run can make it again. */
export class NotBegun extends Error {}

/** No tool call lasts longer. */
export const CALL_LIMIT_MS = 5 * MINUTE_MS

type Definition<Shape extends z.ZodRawShape> = Omit<Tool<InputOfShape<Shape>>, 'schema'> &
  Pick<HostTool, 'name' | 'description' | 'effect'> & { input: Shape }

export function defineTool<Shape extends z.ZodRawShape>({
  name,
  description,
  effect,
  input: shape,
  run,
  review,
  ...rest
}: Definition<Shape>): Tool {
  const input = toolInput(shape)
  function parse(given: JsonObject): InputOfShape<Shape> {
    const parsed = input.parse(given)
    if (!parsed.success) throw new InputError(`Bad arguments. ${describeIssues(parsed.error)}`)
    return parsed.data
  }
  const schema = { name, label: name, description, effect, parameters: input.parameters() }
  return {
    ...rest,
    schema: review ? { ...schema, reviewed: true } : schema,
    run: (given, ...others) => run(parse(given), ...others),
    review: review && ((given, access) => review(parse(given), access)),
  }
}

export const textOf = (output: ToolOutput): string =>
  typeof output === 'string' ? output : output.text

export function cut(text: string, limit: number): string {
  if (text.length <= limit) return text
  return `${text.slice(0, limit)}\n[Cut: ${text.length - limit} more characters are not shown.]`
}

/** The tools of all MCP servers. */
export interface McpTools {
  list(only: string[] | null): Promise<{ tools: Tool[]; problems: string[] }>
  /** By its name or its label. */
  find(name: string): Promise<Tool | undefined>
}

/** None until there is an account, unless `only` names one of them. */
export type MailTools = (only: string[] | null) => Promise<Tool[]>
