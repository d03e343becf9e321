// Anthropic's Messages API, with signed thinking and prompt caching.
import type * as Api from '@anthropic-ai/sdk/resources/messages/messages'
import { parseObject, quoteLongNumbers, stringifyExact, type JsonObject } from '../../util/json'
import type { Answer, AnswerBuilder, RawCall } from '../answer'
import { factsOf, Failure } from '../failure'
import {
  reportedCost,
  splitDataUrl,
  type CostFields,
  type Loose,
  type Prompt,
  type PromptMessage,
  type Protocol,
} from './protocol'

const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const
/** For models from before adaptive thinking, which take a number of tokens and no effort. */
const THINKING_BUDGETS = { low: 2_048, medium: 8_192, high: 24_576 }
const MIN_THINKING_BUDGET = 1_024

const STOPS: Partial<Record<Api.StopReason, Answer['stop']>> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'filter',
}

export const anthropic: Protocol = {
  name: 'Anthropic Messages',
  url: (baseUrl) => `${baseUrl}/messages`,
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  framing: 'sse',
  // The API requires a limit. A model that allows less says so, and is asked again.
  defaultOutputTokens: 64_000,
  encode,
  decoder,
}

function encode(prompt: Prompt): Api.MessageCreateParamsStreaming {
  const { system, tools, maxOutputTokens = 1 } = prompt
  // One mark covers the tools and the system prompt, which other runs share. The other covers the
  // conversation so far, for its next round.
  const mark = prompt.quirks.noCacheMarks ? {} : CACHE_MARK
  const messages: { role: 'user' | 'assistant'; content: Api.ContentBlockParam[] }[] = []
  for (const message of prompt.messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user'
    // The results of one round go in one message.
    if (messages.at(-1)?.role !== role) messages.push({ role, content: [] })
    messages.at(-1)?.content.push(...blocksOf(message))
  }
  Object.assign(messages.at(-1)?.content.at(-1) ?? {}, mark)

  return {
    model: prompt.target.model,
    stream: true,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        input_schema: { ...parameters, type: 'object' },
      })),
    }),
    ...(system && { system: [{ type: 'text', text: system, ...mark }] }),
    messages,
    ...(prompt.forbidTools && { tool_choice: { type: 'none' } }),
    max_tokens: maxOutputTokens,
    ...thinkingOf(prompt, maxOutputTokens),
  }
}

function blocksOf(message: PromptMessage): Api.ContentBlockParam[] {
  if (message.role === 'tool')
    return [{ type: 'tool_result', tool_use_id: message.callId, content: message.text }]
  if (message.role === 'user') {
    const images = message.images.map(splitDataUrl).map(({ mediaType, base64 }) => {
      const source = { type: 'base64', media_type: mediaType, data: base64 }
      return { type: 'image', source } as Api.ImageBlockParam
    })
    return [...images, { type: 'text', text: message.text }]
  }
  // Thinking is accepted back only unchanged and in its place among the other blocks.
  if (message.echo?.blocks)
    return (message.echo.blocks as Api.ContentBlockParam[]).map((block) => {
      if (block.type !== 'tool_use' || !message.shortened) return block
      const call = message.calls.find(({ id }) => id === block.id)
      return call ? { ...block, input: call.arguments } : block
    })
  const calls = message.calls.map(({ id, name, arguments: input }): Api.ToolUseBlockParam => ({
    type: 'tool_use',
    id,
    name,
    input,
  }))
  return message.text.trim() ? [{ type: 'text', text: message.text }, ...calls] : calls
}

function thinkingOf(
  { effort, target, quirks, messages }: Prompt,
  maxOutputTokens: number,
): Pick<Api.MessageCreateParams, 'thinking' | 'output_config'> {
  if (!effort) return {}
  if (effort === 'none') return { thinking: { type: 'disabled' } }
  if (!target.facts.noEffortLevels && !quirks.noEffortLevels)
    return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort } }

  // These models cannot start to think in a turn whose first tool call came without thinking.
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1)
  const isUnsigned = turn[0]?.role === 'assistant' && !turn[0].echo
  const budget = Math.min(THINKING_BUDGETS[effort], Math.floor(maxOutputTokens / 2))
  if (isUnsigned || budget < MIN_THINKING_BUDGET) return {}
  return { thinking: { type: 'enabled', budget_tokens: budget } }
}

function decoder(answer: AnswerBuilder): (event: JsonObject) => void {
  const blocks = new Map<number, Api.ContentBlock>()
  const calls = new Map<number, RawCall>()
  const usage: Loose<Api.Usage> & CostFields = {}

  function addUsage(update: Loose<Api.Usage> = {}): void {
    Object.assign(usage, Object.fromEntries(Object.entries(update).filter(([, value]) => value)))
    const cachedTokens = usage.cache_read_input_tokens ?? 0
    const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0
    // Here `input_tokens` leaves out what the cache read and wrote.
    const inputTokens = (usage.input_tokens ?? 0) + cachedTokens + cacheWriteTokens
    const outputTokens = usage.output_tokens
    answer.usage = {
      inputTokens,
      outputTokens,
      cachedTokens,
      cacheWriteTokens,
      costUsd: reportedCost(usage),
    }
  }

  function startBlock(block: Api.ContentBlock, index: number): void {
    blocks.set(index, block)
    if (block.type === 'text') answer.addText((answer.text && '\n\n') + block.text)
    if (block.type === 'thinking')
      answer.addReasoning((answer.reasoning && '\n\n') + block.thinking)
    if (block.type !== 'tool_use') return
    const call = { id: block.id, name: block.name, json: '' }
    calls.set(index, call)
    answer.calls.push(call)
  }

  function addDelta({ delta, index }: Api.RawContentBlockDeltaEvent): void {
    const [block, call] = [blocks.get(index), calls.get(index)]
    if (delta.type === 'text_delta') {
      answer.addText(delta.text)
      if (block?.type === 'text') block.text += delta.text
    } else if (delta.type === 'input_json_delta' && call) call.json += delta.partial_json
    else if (delta.type === 'thinking_delta' && block?.type === 'thinking') {
      answer.addReasoning(delta.thinking)
      block.thinking += delta.thinking
    } else if (delta.type === 'signature_delta' && block?.type === 'thinking')
      block.signature = (block.signature ?? '') + delta.signature
  }

  function finish(reason: Api.StopReason | null, finalUsage: Loose<Api.Usage>): void {
    addUsage(finalUsage)
    answer.stop = (reason && STOPS[reason]) ?? 'end'
    for (const [index, block] of blocks) {
      const call = calls.get(index)
      if (block.type !== 'tool_use' || !call) continue
      call.json ||= stringifyExact(block.input ?? {})
      block.input = parseObject(quoteLongNumbers(call.json)) ?? {}
    }
    // The API sends empty text blocks, but refuses them in a request.
    const kept = [...blocks.values()].filter((block) => block.type !== 'text' || block.text.trim())
    if (kept.some(({ type }) => type.endsWith('thinking'))) answer.echo = { blocks: kept }
  }

  return (given) => {
    if (given.error) throw new Failure(factsOf(given.error))
    const event = given as unknown as Api.RawMessageStreamEvent | Api.Message
    switch (event.type) {
      case 'message_start':
        // Its count of output is a placeholder, which must not stand if the stream breaks.
        return addUsage({ ...event.message.usage, output_tokens: 0 })
      case 'content_block_start':
        return startBlock(event.content_block, event.index)
      case 'content_block_delta':
        return addDelta(event)
      case 'message_delta':
        return finish(event.delta.stop_reason, event.usage)
      // A server that does not stream sends the message itself.
      case 'message':
        event.content.forEach(startBlock)
        return finish(event.stop_reason, event.usage)
    }
  }
}
