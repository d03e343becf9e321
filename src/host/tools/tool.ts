import type { z } from 'zod'
import type { Access, HostTool } from '@core/api/types'
import type { Grant } from '@core/schema'
import { siteGrant } from '@core/schema/grant'
import { toolInput, type InputOfShape } from '@core/schema/tool-input'
import { MINUTE_MS } from '@core/util/clock'
import { InputError } from '@core/util/errors'
import type { JsonObject } from '@core/util/json'
import { describeIssues } from '../base/issues'

export interface Tool {
  schema: HostTool
  /** What it throws becomes an error that the model reads, except for the classes below. */
  run(input: JsonObject, access: Access, signal: AbortSignal): Promise<string>
  /** It gets its arguments from `parseExact`, and restores their numbers when it sends them on. */
  forwardsJson?: true
}

/** A fetch came to a site that no grant covers, and sent nothing there. */
export class NeedsGrant extends Error {
  readonly grant: Grant

  constructor(readonly url: URL) {
    super(`${url.host} is not allowed here. It needs the grant ${siteGrant(url.host)}.`)
    this.grant = siteGrant(url.host)
  }
}

/** A call went out and no answer came, so it may have taken effect. */
export class OutcomeUnknown extends Error {}

/** A call was stopped before it went out, so the run can make it again. */
export class NotBegun extends Error {}

/** No tool call lasts longer. */
export const CALL_LIMIT_MS = 5 * MINUTE_MS

export function defineTool<Shape extends z.ZodRawShape>(definition: {
  name: string
  description: string
  effect: HostTool['effect']
  input: Shape
  run(input: InputOfShape<Shape>, access: Access, signal: AbortSignal): Promise<string>
}): Tool {
  const { name, description, effect } = definition
  const input = toolInput(definition.input)
  return {
    schema: { name, label: name, description, effect, parameters: input.parameters() },
    run(given, access, signal) {
      const parsed = input.parse(given)
      if (!parsed.success) throw new InputError(`Bad arguments. ${describeIssues(parsed.error)}`)
      return definition.run(parsed.data, access, signal)
    },
  }
}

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
