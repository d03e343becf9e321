// OpenAI's Responses API. Nothing is stored at the provider, so reasoning travels encrypted.
import type * as Api from 'openai/resources/responses/responses'
import type { JsonObject } from '../../util/json'
import type { AnswerBuilder, RawCall } from '../answer'
import { factsOf, Failure } from '../failure'
import {
  argumentsJson,
  reportedCost,
  type CostFields,
  type Prompt,
  type PromptMessage,
  type Protocol,
} from './protocol'

/** The API refuses a lower limit. */
const MIN_OUTPUT_TOKENS = 16
/** These refuse every field about reasoning. Others that do so are found out by a refusal. */
const NEVER_REASONS = /^(ft:)?(chat)?gpt-[34]/

export const responses: Protocol = {
  name: 'OpenAI Responses',
  url: (baseUrl) => `${baseUrl}/responses`,
  framing: 'sse',
  encode,
  decoder,
}

function encode(prompt: Prompt): Api.ResponseCreateParamsStreaming {
  const { target, quirks, system, tools, effort, maxOutputTokens } = prompt
  const reasons = !NEVER_REASONS.test(target.model)
  const summary = reasons && !quirks.noSummary && effort !== 'none' ? 'auto' : undefined
  return {
    model: target.model,
    stream: true,
    store: false,
    ...(system && { instructions: system }),
    // Strict mode, the default here, would make every optional argument required.
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    }),
    input: prompt.messages.flatMap(itemsOf),
    ...(prompt.forbidTools && { tool_choice: 'none' }),
    ...(maxOutputTokens && { max_output_tokens: Math.max(maxOutputTokens, MIN_OUTPUT_TOKENS) }),
    ...(reasons && !quirks.noEcho && { include: ['reasoning.encrypted_content'] }),
    ...((summary ?? effort) && { reasoning: { effort, summary } }),
  }
}

function itemsOf(message: PromptMessage): Api.ResponseInputItem[] {
  if (message.role === 'tool')
    return [{ type: 'function_call_output', call_id: message.callId, output: message.text }]
  if (message.role === 'user') {
    const images = message.images.map((url): Api.ResponseInputImage => ({
      type: 'input_image',
      image_url: url,
      detail: 'auto',
    }))
    const content = [{ type: 'input_text', text: message.text } as const, ...images]
    return [{ type: 'message', role: 'user', content }]
  }
  // A reasoning item is accepted only with the items that followed it, ids and phases included.
  if (message.echo?.items)
    return (message.echo.items as Api.ResponseInputItem[]).map((item) => {
      if (item.type !== 'function_call' || !message.shortened) return item
      const call = message.calls.find(({ id }) => id === item.call_id)
      return call ? { ...item, arguments: argumentsJson(call) } : item
    })
  const calls = message.calls.map((call): Api.ResponseFunctionToolCall => ({
    type: 'function_call',
    call_id: call.id,
    name: call.name,
    arguments: argumentsJson(call),
  }))
  const { text } = message
  return text ? [{ type: 'message', role: 'assistant', content: text }, ...calls] : calls
}

function decoder(answer: AnswerBuilder, prompt: Prompt): (event: JsonObject) => void {
  const items: Api.ResponseOutputItem[] = []
  /** The call whose arguments are arriving. It counts as written even if the stream breaks. */
  let open: RawCall | undefined
  let hasStreamedText = false

  function finish(response: Api.Response): void {
    const { usage, error, status } = response
    const details = usage?.input_tokens_details
    answer.usage = {
      inputTokens: usage?.input_tokens,
      outputTokens: usage?.output_tokens,
      cachedTokens: details?.cached_tokens,
      cacheWriteTokens: details?.cache_write_tokens,
      costUsd: reportedCost((usage ?? {}) as CostFields),
    }
    if (error || status === 'failed') throw new Failure(factsOf(error ?? ''))

    const output = response.output?.length ? response.output : items
    if (!hasStreamedText) output.forEach(addTextOf)
    answer.calls = output.flatMap((item) =>
      item.type === 'function_call'
        ? { id: item.call_id, name: item.name, json: item.arguments }
        : [],
    )
    // Without its content, a reasoning item would refer to something that was never stored.
    const isWhole = output.every(
      (item) => item.type !== 'reasoning' || item.encrypted_content || item.content?.length,
    )
    if (isWhole) answer.echo = { items: output }
    const isFiltered = response.incomplete_details?.reason === 'content_filter'
    // llama-server calls a response complete even when a limit has ended it.
    const isAtLimit =
      usage &&
      (usage.output_tokens === prompt.maxOutputTokens ||
        usage.input_tokens + usage.output_tokens === prompt.target.facts.context?.tokens)
    answer.stop = isFiltered ? 'filter' : status === 'incomplete' || isAtLimit ? 'length' : 'end'
  }

  function addTextOf(item: Api.ResponseOutputItem): void {
    for (const part of item.type === 'message' ? item.content : []) {
      answer.refused ||= part.type === 'refusal'
      answer.addText(part.type === 'refusal' ? part.refusal : part.text)
    }
  }

  function addEvent(event: Api.ResponseStreamEvent): void {
    switch (event.type) {
      case 'response.output_item.added':
        if (event.item.type === 'message' && answer.text) answer.addText('\n\n')
        if (event.item.type === 'function_call')
          answer.calls.push((open = { id: '', name: event.item.name, json: '' }))
        return
      case 'response.refusal.delta':
      case 'response.output_text.delta':
        hasStreamedText = true
        answer.refused ||= event.type === 'response.refusal.delta'
        return answer.addText(event.delta)
      case 'response.reasoning_summary_part.added':
        return answer.addReasoning(answer.reasoning && '\n\n')
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return answer.addReasoning(event.delta)
      case 'response.function_call_arguments.delta':
        if (open) open.json += event.delta
        return
      case 'response.output_item.done':
        return void items.push(event.item)
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed': {
        const status = event.type.slice('response.'.length) as Api.ResponseStatus
        return finish({ status, ...event.response })
      }
    }
  }

  return (event) => {
    // A server that does not stream sends the response itself.
    if (event.object === 'response') finish(event as unknown as Api.Response)
    else if (event.error) throw new Failure(factsOf(event.error))
    else addEvent(event as unknown as Api.ResponseStreamEvent)
  }
}
