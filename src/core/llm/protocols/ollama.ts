// Ollama's own API. Unlike its compatible one, it takes a context size and can refuse to cut.
import type { ChatRequest, ChatResponse, Message } from 'ollama'
import { stringifyExact, type JsonObject } from '../../util/json'
import type { AnswerBuilder } from '../answer'
import { factsOf, Failure } from '../failure'
import {
  splitDataUrl,
  type Loose,
  type Prompt,
  type PromptMessage,
  type Protocol,
} from './protocol'

export const ollamaUrl = (baseUrl: string, route: string): string =>
  `${baseUrl.replace(/\/v1$/, '')}/api/${route}`

export const ollama: Protocol = {
  name: 'Ollama',
  url: (baseUrl) => ollamaUrl(baseUrl, 'chat'),
  framing: 'lines',
  lacksToolChoice: true,
  encode,
  decoder,
}

function encode(prompt: Prompt): ChatRequest & { truncate: false; shift: false } {
  const { system, tools, effort, maxOutputTokens } = prompt
  const messages = prompt.messages.map(messageOf)
  return {
    model: prompt.target.model,
    stream: true,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
    ...(effort && { think: effort !== 'none' && (prompt.quirks.noEffortLevels || effort) }),
    options: { num_ctx: prompt.windowTokens, num_predict: maxOutputTokens },
    // Left to itself, Ollama drops what does not fit and reports nothing.
    truncate: false,
    shift: false,
  }
}

function messageOf(message: PromptMessage): Message & { tool_call_id?: string } {
  const { role, text: content } = message
  if (message.role === 'tool')
    return { role, content, tool_name: message.name, tool_call_id: message.callId }
  if (message.role === 'user') {
    const images = message.images.map((url) => splitDataUrl(url).base64)
    return { role, content, ...(images.length > 0 && { images }) }
  }
  const calls = message.calls.map(({ id, name, arguments: input }) => ({
    id,
    function: { name, arguments: input },
  }))
  return { role, content, ...message.echo, ...(calls.length > 0 && { tool_calls: calls }) }
}

function decoder(answer: AnswerBuilder): (event: JsonObject) => void {
  let thinking = ''
  return (event: Loose<ChatResponse & { error: unknown }>) => {
    if (event.error) throw new Failure(factsOf(event.error))
    const { message } = event
    thinking += message?.thinking ?? ''
    answer.addReasoning(message?.thinking ?? '')
    answer.addText(message?.content ?? '')
    for (const call of message?.tool_calls ?? []) {
      const { name, arguments: input } = call.function
      answer.calls.push({
        id: (call as { id?: string }).id ?? '',
        name,
        json: stringifyExact(input ?? {}),
      })
    }
    if (!event.done) return
    answer.stop = event.done_reason === 'length' ? 'length' : 'end'
    answer.usage = { inputTokens: event.prompt_eval_count, outputTokens: event.eval_count }
    if (thinking) answer.echo = { thinking }
  }
}
