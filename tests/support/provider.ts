import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import type { WireRequest } from '@core/llm/wire'
import { listen } from './site'

/** The body that was posted, and what scripts most often look for in it. */
export interface ProviderRequest extends WireRequest {
  headers: IncomingHttpHeaders
  /** The text of the last user message. */
  prompt: string
  /** The tool results since that message. */
  toolResults: string[]
  toolNames: string[]
  bytes: number
  receivedAt: number
  /** The caller hung up before the answer ended. */
  aborted: boolean
}

export interface Answer {
  /** A list, or an async iterable, is streamed piece by piece. */
  text?: string | Iterable<string> | AsyncIterable<string>
  reasoning?: string
  toolCalls?: { name: string; arguments?: object | string }[]
  finishReason?: string
  /** Null reports none. The default is 10 tokens in and 5 out. */
  usage?: { inputTokens: number; outputTokens: number; costUsd?: number } | null
  /** Answers with this status, and `error` as its message or error object. */
  status?: number
  error?: string | object
  headers?: Record<string, string>
  /** Goes silent after the text, or with no text before the headers. */
  stall?: boolean
  /** Drops the connection after the text. */
  cut?: boolean
  /** Sent as the stream's events, with nothing added. Strings go as they are. */
  events?: unknown[]
  /** Sent as the whole body. */
  body?: string
}

export type Script = (
  request: ProviderRequest,
  index: number,
) => Answer | string | Promise<Answer | string>

export type TestProvider = Awaited<ReturnType<typeof startProvider>>

/** A loopback OpenAI-compatible server. `pages` adds or replaces JSON answers by path. */
export async function startProvider(
  script: Script = () => 'Hello from the test provider.',
  pages: Record<string, unknown> = {},
) {
  const requests: ProviderRequest[] = []
  const known: typeof pages = { '/v1/models': { data: [{ id: 'test-model' }] }, ...pages }

  const { origin, close } = await listen(async (incoming, response) => {
    if (incoming.url !== '/v1/chat/completions') {
      const page = known[incoming.url!]
      return sendJson(response, page ? 200 : 404, page ?? { error: { message: 'Not found' } })
    }
    try {
      const request = describe((await json(incoming)) as WireRequest, incoming.headers)
      response.on('close', () => (request.aborted = !response.writableEnded))
      const answer = await script(request, requests.push(request) - 1)
      await send(response, typeof answer === 'string' ? { text: answer } : answer)
    } catch (error) {
      if (response.headersSent) response.destroy()
      else sendJson(response, 400, { error: { message: `The test script failed: ${error}` } })
    }
  })
  const baseUrl = `${origin}/v1`

  return {
    baseUrl,
    requests,
    /** Makes this the default provider of a process or a host. */
    env: { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: 'test-key', ZOD_MODEL: 'test-model' },
    close,
  }
}

function describe(body: WireRequest, headers: IncomingHttpHeaders): ProviderRequest {
  const turn = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'user'))
  const texts = turn.map(({ content }) =>
    Array.isArray(content)
      ? content.map((part) => ('text' in part ? part.text : '')).join('')
      : (content ?? ''),
  )
  return {
    ...body,
    headers,
    prompt: texts[0] ?? '',
    toolResults: texts.filter((_, place) => turn[place]!.role === 'tool'),
    toolNames: body.tools?.map((tool) => tool.function.name) ?? [],
    bytes: Number(headers['content-length']),
    receivedAt: Date.now(),
    aborted: false,
  }
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(JSON.stringify(body))
}

let callCount = 0

async function send(response: ServerResponse, answer: Answer) {
  const { text = [], toolCalls = [], usage = { inputTokens: 10, outputTokens: 5 } } = answer
  if (answer.body !== undefined) {
    return void response.writeHead(answer.status ?? 200, answer.headers).end(answer.body)
  }
  if (answer.status) {
    const { error = 'The test provider failed.' } = answer
    const body = { error: typeof error === 'string' ? { message: error } : error }
    return sendJson(response, answer.status, body, answer.headers)
  }
  if (answer.stall && !answer.text) return

  response.writeHead(200, { 'content-type': 'text/event-stream', ...answer.headers })
  const event = (data: unknown) =>
    response.write(`data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`)
  const delta = (delta: object, finish_reason: string | null = null) =>
    event({ choices: [{ index: 0, delta, finish_reason }] })
  if (answer.events) {
    answer.events.forEach(event)
    return void response.end()
  }

  delta({ role: 'assistant', reasoning_content: answer.reasoning })
  for await (const content of typeof text === 'string' ? [text] : text) delta({ content })
  if (answer.stall) return
  if (answer.cut) return void response.write(':\n\n', () => response.destroy())
  toolCalls.forEach(({ name, arguments: input = {} }, index) => {
    const call = { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) }
    delta({ tool_calls: [{ index, id: `call_${++callCount}`, type: 'function', function: call }] })
  })
  delta({}, answer.finishReason ?? (toolCalls.length > 0 ? 'tool_calls' : 'stop'))
  if (usage) {
    const { inputTokens, outputTokens, costUsd } = usage
    event({
      choices: [],
      usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens, cost: costUsd },
    })
  }
  event('[DONE]')
  response.end()
}
