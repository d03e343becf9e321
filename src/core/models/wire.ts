import type { JsonObject } from '../records'

export type WirePart =
  { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } }

export interface WireMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  content: string | WirePart[] | null
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}

export interface WireRequest {
  model: string
  messages: WireMessage[]
  tools?: {
    type: 'function'
    function: { name: string; description: string; parameters: JsonObject }
  }[]
  tool_choice?: 'none'
  stream: true
  stream_options?: { include_usage: true }
  max_tokens?: number
  max_completion_tokens?: number
}

/** Compatible servers leave out, or set to null, almost any field of what they send back. */
type Loose<T> = { [K in keyof T]?: T[K] | null }

export type CallDelta = Loose<{
  index: number
  id: string
  function: Loose<{ name: string; arguments: string | JsonObject }>
  extra_content: JsonObject
}>

export type ContentPart = Loose<{ type: string; text: string; thinking: string | ContentPart[] }>

export type WireDelta = Loose<{
  content: string | ContentPart[]
  reasoning_content: string
  reasoning: string
  reasoning_details: JsonObject[]
  refusal: string
  tool_calls: CallDelta[]
}>

export type WireUsage = Loose<{
  prompt_tokens: number
  completion_tokens: number
  total_tokens: number
  /** OpenRouter gives dollars, and Perplexity an object. */
  cost: number | { total_cost?: number }
  /** xAI counts in ten-billionths of a dollar. */
  cost_in_usd_ticks: number
}>

/** One event of a stream or, with `message` in place of `delta`, a whole completion. */
export type WireChunk = Loose<{
  choices: Loose<{ delta: WireDelta; message: WireDelta; finish_reason: string; error: unknown }>[]
  usage: WireUsage
  x_groq: Loose<{ usage: WireUsage }>
  error: unknown
}>
