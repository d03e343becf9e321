import type { Effort, ToolCall, ToolSchema } from '../../schema'
import type { JsonObject } from '../../util/json'
import type { AnswerBuilder } from '../answer'
import type { Target } from '../choose'
import type { Quirks } from '../quirks'

/** One wire format. It only translates: fitting, retries and prices are the same for all. */
export interface Protocol {
  name: string
  /** Where a request goes, given a base URL that usually ends in `/v1`. */
  url(baseUrl: string): string
  /** Headers for the key, where the protocol does not take a bearer token. */
  headers?(key: string | undefined): Record<string, string>
  /** How the events of an answer are separated. */
  framing: 'sse' | 'lines'
  /** For a protocol that requires a limit on the answer: the one to assume for an unknown model. */
  defaultOutputTokens?: number
  /** Tools are forbidden by leaving them out, and earlier calls to them may stay. */
  lacksToolChoice?: true
  encode(prompt: Prompt): object
  /** Returns a function that adds each event of one answer to `answer`. */
  decoder(answer: AnswerBuilder, prompt: Prompt): (event: JsonObject) => void
}

/** A request that fits its model, and holds only what that model takes. */
export interface Prompt {
  target: Target
  quirks: Quirks
  system: string
  /** No two user messages are next to each other, nor two of the assistant's. */
  messages: PromptMessage[]
  tools: ToolSchema[]
  forbidTools: boolean
  /** Absent leaves the length of the answer to the server. */
  maxOutputTokens?: number
  effort?: Effort
  /** The context to ask for, from a server that sets it for each request. */
  windowTokens: number
}

export type PromptMessage =
  | { role: 'user'; text: string; /** Data URLs. */ images: string[] }
  | AssistantMessage
  | { role: 'tool'; callId: string; name: string; text: string }

export interface AssistantMessage {
  role: 'assistant'
  text: string
  calls: ToolCall[]
  /** What this protocol's decoder kept, when the same model wrote the message. */
  echo?: JsonObject
  /** Where the echo repeats the calls, it must go with the arguments in `calls`. */
  shortened?: boolean
}

/** Compatible servers leave out, or set to null, almost any field of what they send back. */
export type Loose<T> = { [K in keyof T]?: T[K] | null }

/** What some providers add to the usage, in any protocol. */
export type CostFields = Loose<{
  /** OpenRouter gives dollars, and Perplexity an object. */
  cost: number | { total_cost?: number }
  /** With the user's own key behind OpenRouter, `cost` is only OpenRouter's fee. */
  is_byok: boolean
  cost_details: Loose<{ upstream_inference_cost: number }>
  /** xAI counts in ten-billionths of a dollar. */
  cost_in_usd_ticks: number
}>

export function reportedCost(usage: CostFields): number | undefined {
  const { cost, cost_in_usd_ticks: ticks } = usage
  if (typeof ticks === 'number') return ticks / 1e10
  if (typeof cost !== 'number') return cost?.total_cost
  const upstream = usage.is_byok ? usage.cost_details?.upstream_inference_cost : 0
  return typeof upstream === 'number' ? cost + upstream : undefined
}

export const argumentsJson = (call: ToolCall): string =>
  call.exactJson ?? JSON.stringify(call.arguments)

export function splitDataUrl(url: string): { mediaType: string; base64: string } {
  return {
    mediaType: url.slice('data:'.length, url.indexOf(';')),
    base64: url.slice(url.indexOf(',') + 1),
  }
}
