import { InputError, messageOf } from '@core/util/errors'
import { newId } from '@core/util/ids'
import { Failure } from '@core/llm/failure'
import type { HostContext } from '../base/context'
import { catalogModel } from './catalog'
import { engineOf } from './engine-process'
import { requireModelFile } from './files'
import { EngineError, type ChatRequest, type Completion, type JobEvent } from './protocol'

/**
 * The headers wait for the engine to accept the call, so that a refusal is an ordinary error.
 * After this long they are sent anyway, since pings have to flow while the call waits.
 */
const HEADERS_WAIT_MS = 45_000
const OVERFLOW_CODE = 'context_length_exceeded'

/** Answers a Chat Completions request with a model on this computer, as an event stream. */
export async function answerOnDevice(
  context: HostContext,
  body: Record<string, unknown>,
  signal: AbortSignal,
): Promise<Response> {
  const given = body as unknown as ChatRequest
  const file = await requireModelFile(context.home, given.model)
  if (given.messages.some(({ content }) => Array.isArray(content))) {
    throw new Failure({ cause: 'answer', status: 400, message: 'It does not support images.' })
  }
  const request = { temperature: catalogModel(given.model)?.temperature, ...given }

  const cancelled = new AbortController()
  const encoder = new TextEncoder()
  let stream: ReadableStreamDefaultController<Uint8Array>
  const events = new ReadableStream<Uint8Array>({
    start: (controller) => void (stream = controller),
    cancel: () => cancelled.abort(),
  })
  const write = (event: string): void => {
    if (!cancelled.signal.aborted) stream.enqueue(encoder.encode(`${event}\n\n`))
  }
  const writeData = (data: object): void => write(`data: ${JSON.stringify(data)}`)

  let headersTimer: NodeJS.Timeout | undefined
  await new Promise<void>((sendHeaders, refuse) => {
    headersTimer = setTimeout(sendHeaders, HEADERS_WAIT_MS)
    function onEvent(event: JobEvent): void {
      if (event.type === 'accepted') sendHeaders()
      else if (event.type === 'progress') write('event: ping\ndata: {}')
      else {
        const field = event.type === 'text' ? 'content' : 'reasoning_content'
        writeData({ choices: [{ delta: { [field]: event.text } }] })
      }
    }
    engineOf(context)
      .run({ type: 'chat', file, request }, AbortSignal.any([signal, cancelled.signal]), onEvent)
      .then(
        (completion) => {
          writeData(lastChunk(completion))
          write('data: [DONE]')
        },
        (error: unknown) => {
          // Only one of the two is heard, depending on whether the headers have gone.
          refuse(failureOf(error))
          writeData({ error: errorEventOf(error) })
        },
      )
      .finally(() => cancelled.signal.aborted || stream.close())
  }).finally(() => clearTimeout(headersTimer))
  return new Response(events, { headers: { 'content-type': 'text/event-stream' } })
}

function lastChunk({ toolCalls, finishReason, ...tokens }: Completion): object {
  const calls = toolCalls.map((call, index) => ({
    index,
    id: `call_${newId()}`,
    type: 'function',
    function: call,
  }))
  return {
    choices: [{ delta: { tool_calls: calls }, finish_reason: finishReason }],
    usage: {
      prompt_tokens: tokens.promptTokens,
      completion_tokens: tokens.completionTokens,
      prompt_tokens_details: { cached_tokens: tokens.cachedTokens },
    },
  }
}

const kindOf = (error: unknown): EngineError['kind'] =>
  error instanceof EngineError ? error.kind : 'transient'

function failureOf(error: unknown): Error {
  const message = messageOf(error)
  if (kindOf(error) === 'unusable') return new InputError(message)
  if (kindOf(error) === 'transient') return new Failure({ cause: 'broken', message })
  return new Failure({ cause: 'answer', status: 400, codes: OVERFLOW_CODE, message })
}

/** An error event with no status is retried. */
const errorEventOf = (error: unknown): object => ({
  message: messageOf(error),
  ...(kindOf(error) !== 'transient' && { code: 400 }),
  ...(kindOf(error) === 'overflow' && { type: OVERFLOW_CODE }),
})
