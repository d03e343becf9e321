// The OpenAI Chat Completions format, which the demo and the on-device model also answer in.
import type { Effort } from '../schema'
import type { JsonObject } from '../util/json'
import type { CostFields, Loose } from './protocols/protocol'

export type WirePart =
  | { type: 'text'; text: string; cache_control?: { type: 'ephemeral' } }
  | { type: 'image_url'; image_url: { url: string } }

export interface WireMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  content: string | WirePart[] | null
  reasoning_content?: string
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
  reasoning_effort?: Effort
  thinking?: { type: 'disabled' }
}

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

export type WireUsage = CostFields &
  Loose<{
    prompt_tokens: number
    completion_tokens: number
    total_tokens: number
    prompt_tokens_details: Loose<{ cached_tokens: number; cache_write_tokens: number }>
    /** DeepSeek's name for cached tokens. */
    prompt_cache_hit_tokens: number
  }>

/** One event of a stream or, with `message` in place of `delta`, a whole completion. */
export type WireChunk = Loose<{
  choices: Loose<{ delta: WireDelta; message: WireDelta; finish_reason: string; error: unknown }>[]
  usage: WireUsage
  x_groq: Loose<{ usage: WireUsage; error: unknown }>
  error: unknown
}>
