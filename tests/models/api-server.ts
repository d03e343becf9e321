// A loopback server for the protocols beside Chat, and the streams that they send.
import type { IncomingHttpHeaders } from 'node:http'
import { text } from 'node:stream/consumers'
import type Anthropic from '@anthropic-ai/sdk'
import type { Response, ResponseOutputItem } from 'openai/resources/responses/responses'
import { onTestFinished } from 'vitest'
import { listen } from '../support/site'

export type Reply =
  | { events: object[] }
  | { lines: object[] }
  | { json: unknown; status?: number; headers?: Record<string, string> }

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each protocol has its own body
export type Body = any

/** A route gets the body, and how many requests it has had before. */
export async function serveApi(routes: Record<string, (body: Body, index: number) => Reply>) {
  const received: { path: string; body: Body; headers: IncomingHttpHeaders }[] = []
  const bodies = (path: string) =>
    received.filter((each) => each.path === path).map(({ body }) => body)
  const { origin, close } = await listen(async (request, response) => {
    const path = request.url!.split('?')[0]!
    const body = JSON.parse((await text(request)) || '{}')
    const index = bodies(path).length
    received.push({ path, body, headers: request.headers })
    const reply = routes[path]?.(body, index) ?? { status: 404, json: { error: 'Not found' } }
    if ('events' in reply) {
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      for (const event of reply.events as { type?: string }[])
        response.write(
          `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
        )
    } else if ('lines' in reply) {
      response.writeHead(200, { 'content-type': 'application/x-ndjson' })
      for (const line of reply.lines) response.write(`${JSON.stringify(line)}\n`)
    } else {
      response.writeHead(reply.status ?? 200, {
        'content-type': 'application/json',
        ...reply.headers,
      })
      response.write(JSON.stringify(reply.json))
    }
    response.end()
  })
  onTestFinished(close)
  return { origin, baseUrl: `${origin}/v1`, received, bodies }
}

const halves = (whole: string) => [
  whole.slice(0, whole.length >> 1),
  whole.slice(whole.length >> 1),
]

/** A message of Anthropic's, with each block in pieces. */
export function anthropicStream(
  blocks: Anthropic.ContentBlockParam[],
  {
    usage = {} as Partial<Anthropic.Usage>,
    stop = undefined as Anthropic.StopReason | undefined,
  } = {},
) {
  const pieces = (
    block: Anthropic.ContentBlockParam,
  ): [object, Anthropic.RawContentBlockDelta[]] => {
    switch (block.type) {
      case 'text':
        return [{ text: '' }, halves(block.text).map((text) => ({ type: 'text_delta', text }))]
      case 'thinking':
        return [
          { thinking: '', signature: '' },
          [
            ...halves(block.thinking).map((thinking) => ({
              type: 'thinking_delta' as const,
              thinking,
            })),
            { type: 'signature_delta', signature: block.signature },
          ],
        ]
      case 'tool_use':
        return [
          { input: {} },
          halves(JSON.stringify(block.input)).map((partial_json) => ({
            type: 'input_json_delta',
            partial_json,
          })),
        ]
      default:
        return [{}, []]
    }
  }
  const { output_tokens = 5, ...input } = { input_tokens: 10, ...usage }
  const message = { id: 'msg_1', type: 'message', role: 'assistant', content: [], model: 'm' }
  const stop_reason = stop ?? (blocks.at(-1)?.type === 'tool_use' ? 'tool_use' : 'end_turn')
  const events = [
    { type: 'message_start', message: { ...message, usage: { ...input, output_tokens: 1 } } },
    { type: 'ping' },
    ...blocks.flatMap((block, index) => {
      const [start, deltas] = pieces(block)
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...start } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]
    }),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens, input_tokens: null } },
    { type: 'message_stop' },
  ]
  return { events }
}

export const anthropicError = (
  status: number,
  type: Anthropic.ErrorType | 'request_too_large',
  message: string,
) => ({
  status,
  json: { type: 'error', error: { type, message }, request_id: 'req_1' },
})

/** A response of OpenAI's, with each item in pieces. */
export function responsesStream(output: ResponseOutputItem[], ending: Partial<Response> = {}) {
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 }
  const response = {
    id: 'resp_1',
    object: 'response',
    status: 'completed',
    output,
    usage,
    ...ending,
  }
  const pieces = (item: ResponseOutputItem): [object, object[]] => {
    const deltas = (type: string, whole: string) => halves(whole).map((delta) => ({ type, delta }))
    switch (item.type) {
      case 'reasoning':
        return [
          { summary: [], encrypted_content: undefined },
          item.summary.flatMap(({ text }, summary_index) =>
            [
              {
                type: 'response.reasoning_summary_part.added',
                part: { type: 'summary_text', text: '' },
              },
              ...deltas('response.reasoning_summary_text.delta', text),
            ].map((event) => ({ ...event, summary_index })),
          ),
        ]
      case 'message':
        return [
          { content: [] },
          item.content.flatMap((part, content_index) =>
            [
              { type: 'response.content_part.added', part: { ...part, text: '' } },
              ...(part.type === 'refusal'
                ? deltas('response.refusal.delta', part.refusal)
                : deltas('response.output_text.delta', part.text)),
            ].map((event) => ({ ...event, content_index })),
          ),
        ]
      case 'function_call':
        return [{ arguments: '' }, deltas('response.function_call_arguments.delta', item.arguments)]
      default:
        return [{}, []]
    }
  }
  const events = [
    {
      type: 'response.created',
      response: { ...response, status: 'in_progress', output: [], usage: null },
    },
    ...output.flatMap((item, output_index) => {
      const [start, deltas] = pieces(item)
      return [
        { type: 'response.output_item.added', item: { ...item, ...start } },
        ...deltas.map((delta) => ({ ...delta, item_id: item.id })),
        { type: 'response.output_item.done', item },
      ].map((event) => ({ ...event, output_index }))
    }),
    { type: `response.${response.status}`, response },
  ]
  return { events: events.map((event, sequence_number) => ({ ...event, sequence_number })) }
}

export const outputText = (text: string, more = {}): ResponseOutputItem => ({
  ...{ type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', ...more },
  content: [{ type: 'output_text', text, annotations: [] }],
})

export const openAiError = (
  status: number,
  message: string,
  code: string | null = null,
  param: string | null = null,
) => ({
  status,
  json: { error: { message, type: 'invalid_request_error', param, code } },
})
