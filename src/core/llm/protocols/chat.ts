// OpenAI Chat Completions, with the variations of the servers that imitate it.
import { parseObject, stringifyExact, type JsonObject } from '../../util/json'
import type { Answer, AnswerBuilder, RawCall, ReportedUsage } from '../answer'
import { factsOf, Failure } from '../failure'
import type * as Wire from '../wire'
import {
  argumentsJson,
  reportedCost,
  type AssistantMessage,
  type Prompt,
  type Protocol,
} from './protocol'

/** Gemini refuses a call that it has not signed, unless the call carries this in its place. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } }
/** Finish reasons that servers have added to OpenAI's. */
const FAILED = /error$|^(abort|cancel|timeout|insufficient_system)|malformed/i
const FILTERED = /filter|safety|recitation|sensitive|prohibited|blocklist|guardrail|refusal/i

export const chat: Protocol = {
  name: 'OpenAI Chat',
  url: (baseUrl) => `${baseUrl}/chat/completions`,
  framing: 'sse',
  encode,
  decoder,
}

function encode(prompt: Prompt): Wire.WireRequest {
  const { target, quirks, tools, effort, maxOutputTokens } = prompt
  const { preset } = target.provider
  const hasNewLimitName = (preset === 'openai') !== Boolean(quirks.otherLimitName)
  const limitName = hasNewLimitName ? 'max_completion_tokens' : 'max_tokens'
  const switchesOff = effort === 'none' && preset === 'deepseek'
  return {
    model: target.model,
    stream: true,
    ...(!quirks.noStreamOptions && { stream_options: { include_usage: true } }),
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    messages: withCacheMarks(messagesOf(prompt), prompt),
    ...(prompt.forbidTools && { tool_choice: 'none' }),
    ...(maxOutputTokens && { [limitName]: maxOutputTokens }),
    ...(switchesOff ? { thinking: { type: 'disabled' } } : effort && { reasoning_effort: effort }),
  }
}

function messagesOf(prompt: Prompt): Wire.WireMessage[] {
  const messages = prompt.messages.map((message): Wire.WireMessage => {
    if (message.role === 'assistant') return assistantMessage(message, prompt)
    if (message.role === 'tool')
      return { role: 'tool', tool_call_id: message.callId, content: message.text }
    const { text, images } = message
    const parts = images.map((url): Wire.WirePart => ({ type: 'image_url', image_url: { url } }))
    return { role: 'user', content: parts.length > 0 ? [{ type: 'text', text }, ...parts] : text }
  })
  return prompt.system ? [{ role: 'system', content: prompt.system }, ...messages] : messages
}

function assistantMessage(
  { text, calls, echo }: AssistantMessage,
  { target: { provider, model }, quirks }: Prompt,
): Wire.WireMessage {
  const isDeepSeek = provider.preset === 'deepseek' || /^deepseek-/.test(model)
  const needsReasoning = quirks.needsReasoning || (isDeepSeek && !quirks.noEcho)
  const needsSignature = quirks.needsSignatures || provider.preset === 'gemini'
  const toolCalls = calls.map((call, index) => ({
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: argumentsJson(call) },
    // Gemini signs only the first of the calls that it makes together.
    ...(call.echo ?? (needsSignature && index === 0 && { extra_content: UNSIGNED })),
  }))
  return {
    role: 'assistant',
    content: text || null,
    ...(needsReasoning && { reasoning_content: '' }),
    ...echo,
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  }
}

/** Claude caches only up to a mark, also when it is reached through OpenRouter. */
function withCacheMarks(messages: Wire.WireMessage[], prompt: Prompt): Wire.WireMessage[] {
  const { provider, model } = prompt.target
  const isClaude = provider.preset === 'openrouter' && model.includes('anthropic/')
  if (!isClaude || prompt.quirks.noCacheMarks) return messages
  return messages.map((message, index) => {
    const { role, content: text } = message
    const isMarked = role === 'system' || index === messages.length - 1
    if (!isMarked || typeof text !== 'string') return message
    return { ...message, content: [{ type: 'text', text, cache_control: { type: 'ephemeral' } }] }
  })
}

function decoder(answer: AnswerBuilder): (chunk: Wire.WireChunk) => void {
  const calls: IndexedCall[] = answer.calls
  const echo: { reasoning?: string; reasoning_content?: string; reasoning_details?: JsonObject[] } =
    {}
  answer.echo = echo

  function addDelta(delta: Wire.WireDelta): void {
    const reasoning = textOf(delta.reasoning)
    answer.addReasoning(delta.reasoning_content || reasoning)
    // Reasoning goes back under the name that it came with.
    if (typeof delta.reasoning_content === 'string')
      echo.reasoning_content = (echo.reasoning_content ?? '') + delta.reasoning_content
    else if (reasoning) echo.reasoning = (echo.reasoning ?? '') + reasoning
    for (const detail of delta.reasoning_details ?? [])
      addReasoningDetail((echo.reasoning_details ??= []), detail)
    if (echo.reasoning_details) delete echo.reasoning

    for (const part of Array.isArray(delta.content) ? delta.content : [{ text: delta.content }]) {
      if (part.thinking) answer.addReasoning(textOf(part.thinking))
      else if (part.text) answer.addText(part.text)
    }
    if (delta.refusal) {
      answer.refused = true
      answer.addText(delta.refusal)
    }
    for (const call of delta.tool_calls ?? []) addCallDelta(calls, call)
  }

  return (chunk) => {
    const choice = chunk.choices?.[0]
    const delta = choice?.delta ?? choice?.message
    if (delta) addDelta(delta)
    const usage = chunk.usage ?? chunk.x_groq?.usage
    if (usage) answer.usage = reportedUsage(usage)
    const reason = choice?.finish_reason ?? ''
    const error = chunk.error ?? choice?.error ?? chunk.x_groq?.error
    if (error || FAILED.test(reason)) throw new Failure(factsOf(error ?? reason))
    if (reason) answer.stop = stopOf(reason)
  }
}

function stopOf(reason: string): Answer['stop'] {
  // Mistral says `model_length` when the context ran out.
  if (/length$|^max_tokens$/i.test(reason)) return 'length'
  return FILTERED.test(reason) ? 'filter' : 'end'
}

/** OpenRouter streams a block in fragments, the signature last, and takes it back only whole. */
function addReasoningDetail(blocks: JsonObject[], fragment: JsonObject): void {
  const field = fragment.type === 'reasoning.summary' ? 'summary' : 'text'
  const open = blocks.findLast(
    ({ type, index }) => type === fragment.type && index === fragment.index,
  )
  // Some routes give every block the index 0, so text after a signature begins the next block.
  const isNew = !open || 'data' in fragment || (open.signature && fragment[field])
  if (isNew) return void blocks.push({ ...fragment })
  const text = `${open[field] ?? ''}${fragment[field] ?? ''}`
  const given = Object.entries(fragment).filter(([, value]) => value)
  Object.assign(open, Object.fromEntries(given), { [field]: text })
}

type IndexedCall = RawCall & { index?: number }

function addCallDelta(calls: IndexedCall[], delta: Wire.CallDelta): void {
  let call = continuedCall(calls, delta)
  if (!call) calls.push((call = { index: delta.index ?? undefined, id: '', name: '', json: '' }))
  const { name, arguments: input } = delta.function ?? {}
  call.id ||= delta.id ?? ''
  if (name && name !== call.name) call.name += name
  if (input) call.json += typeof input === 'string' ? input : stringifyExact(input)
  if (delta.extra_content) call.echo = { extra_content: delta.extra_content }
}

/** Neither ids nor indexes can be relied on: servers omit them, repeat them and start at 1. */
function continuedCall(
  calls: IndexedCall[],
  { id, index, function: part }: Wire.CallDelta,
): IndexedCall | undefined {
  const byId = id ? calls.findLast((call) => call.id === id) : undefined
  const byIndex = calls.findLast((call) => call.index === index)
  const hasNewIndex = typeof index === 'number' && !byIndex
  if (!part?.name) return byId ?? byIndex ?? (hasNewIndex && id ? undefined : calls.at(-1))
  if (hasNewIndex) return undefined

  const call = byId ?? byIndex ?? calls.at(-1)
  if (!call || (id && call.id && !byId)) return undefined
  // With nothing else to tell them apart, a name after whole arguments begins the next call.
  const beginsAnother = Boolean(part.arguments) || part.name !== call.name
  return call.name && beginsAnother && parseObject(call.json) ? undefined : call
}

function reportedUsage(usage: Wire.WireUsage): ReportedUsage {
  const { prompt_tokens: input, prompt_tokens_details: details } = usage
  return {
    inputTokens: input,
    // xAI and Gemini bill reasoning as output, but count it only in the total.
    outputTokens: Math.max(
      usage.completion_tokens ?? 0,
      input ? (usage.total_tokens ?? 0) - input : 0,
    ),
    cachedTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWriteTokens: details?.cache_write_tokens,
    costUsd: reportedCost(usage),
  }
}

function textOf(content: string | Wire.ContentPart[] | null | undefined): string {
  if (Array.isArray(content)) return content.map((part) => part.text ?? '').join('')
  return typeof content === 'string' ? content : ''
}
