import { _iterSSEMessages as serverEvents } from 'openai/core/streaming'
import type { JsonObject, ToolCall } from '../records'
import { factsOf, Failure } from './failure'
import { splitThinkTags, type Emit } from './think-tags'
import { addCallDelta, finishCalls, type OpenCall } from './tool-calls'
import type { ContentPart, WireChunk, WireDelta, WireUsage } from './wire'

export interface Answer {
  text: string
  reasoning: string
  toolCalls: ToolCall[]
  finishReason?: string
  refused: boolean
  usage?: WireUsage
  echo: { reasoning_content?: string; reasoning_details?: JsonObject[] }
}

export interface Listener {
  onText: Emit
  /** Called for every event, with or without text. */
  onEvent(): void
}

/**
 * Reads a streamed or a plain completion. The SDK's own reader is not used, because it cannot tell
 * a stream that was cut from one that ended.
 */
export async function readCompletion(
  response: Response,
  controller: AbortController,
  listener: Listener,
): Promise<Answer> {
  const collector = collect(listener.onText)
  if (response.headers.get('content-type')?.includes('json')) {
    collector.add((await response.json()) as WireChunk)
    return collector.finish(true)
  }

  let done = false
  try {
    for await (const { event, data } of serverEvents(response, controller)) {
      listener.onEvent()
      if (event === 'error') throw new Failure(factsOf(data[0] === '{' ? JSON.parse(data) : data))
      done = data.trim() === '[DONE]'
      if (done) break
      if (data.trim() && event !== 'ping') collector.add(JSON.parse(data) as WireChunk)
    }
  } catch (error) {
    // After its finish reason, a stream that breaks has lost only its usage.
    if (error instanceof Failure || !collector.hasFinished()) throw error
  }
  return collector.finish(done)
}

interface Collector {
  add(chunk: WireChunk): void
  hasFinished(): boolean
  finish(ended: boolean): Answer
}

function collect(onText: Emit): Collector {
  const answer: Answer = { text: '', reasoning: '', toolCalls: [], refused: false, echo: {} }
  const { echo } = answer
  const calls: OpenCall[] = []
  const emit: Emit = (type, text) => {
    answer[type] += text
    if (text) onText(type, text)
  }
  const content = splitThinkTags(emit)

  function addDelta(delta: WireDelta): void {
    emit('reasoning', delta.reasoning_content || textOf(delta.reasoning))
    if (typeof delta.reasoning_content === 'string') {
      echo.reasoning_content = (echo.reasoning_content ?? '') + delta.reasoning_content
    }
    if (delta.reasoning_details) (echo.reasoning_details ??= []).push(...delta.reasoning_details)
    for (const part of Array.isArray(delta.content) ? delta.content : [{ text: delta.content }]) {
      if (part.thinking) emit('reasoning', textOf(part.thinking))
      else if (part.text) content.push(part.text)
    }
    if (delta.refusal) {
      answer.refused = true
      content.push(delta.refusal)
    }
    for (const call of delta.tool_calls ?? []) addCallDelta(calls, call)
  }

  return {
    add(chunk) {
      const choice = chunk.choices?.[0]
      const delta = choice?.delta ?? choice?.message
      if (delta) addDelta(delta)
      const error = chunk.error ?? choice?.error
      if (error || choice?.finish_reason === 'error') throw new Failure(factsOf(error ?? ''))
      answer.finishReason = choice?.finish_reason || answer.finishReason
      answer.usage = chunk.usage ?? chunk.x_groq?.usage ?? answer.usage
    },
    hasFinished: () => answer.finishReason !== undefined,
    finish(ended) {
      content.end()
      if (!ended && !answer.finishReason) {
        throw new Failure({ cause: 'broken', message: 'the stream ended early' })
      }
      return { ...answer, toolCalls: finishCalls(calls) }
    },
  }
}

function textOf(content: string | ContentPart[] | null | undefined): string {
  if (Array.isArray(content)) return content.map((part) => part.text ?? '').join('')
  return typeof content === 'string' ? content : ''
}
