import { expect, test } from 'vitest'
import { systemClock } from '@core/util/clock'
import type { Turn } from '@core/llm/port'
import type { Answer } from '../support/provider'
import { withProvider } from './setup'

const refuse = (error: string | object, status = 400): Answer => ({ status, error })

test.each<[string, Answer, string, RegExp]>([
  ['a wrong key', refuse('Nope', 401), 'fatal', /rejected the API key.*settings/],
  ['no credit', refuse('Pay', 402), 'fatal', /out of credit/],
  ['no quota', refuse({ code: 'insufficient_quota', message: 'x' }, 429), 'fatal', /out of credit/],
  ['an unknown model', refuse('The model `m` does not exist', 404), 'fatal', /no model "m"/],
  ['a wrong path', { status: 404, body: '404 page not found' }, 'fatal', /ends in \/v1/],
  ['a long wait', { status: 429, headers: { 'retry-after': '7200' } }, 'fatal', /until .*\d/],
  [
    'an error in a list',
    { status: 400, body: '[{"error":{"message":"API key not valid"}}]' },
    'fatal',
    /rejected the API key/,
  ],
  [
    "a gateway's page",
    { status: 503, body: '<html>Down</html>' },
    'busy',
    /503\)\. Try again later\.$/,
  ],
])('%s is asked once, and the error says what to do', async (_, answer, kind, message) => {
  const { failure, requests } = await withProvider(() => answer)
  expect(await failure()).toMatchObject({ kind, message: expect.stringMatching(message) })
  expect(requests).toHaveLength(1)
})

test('a rate limit passes on how long to wait', async () => {
  const { failure } = await withProvider(() => ({ status: 429, headers: { 'retry-after': '3' } }))
  expect(await failure()).toMatchObject({ kind: 'busy', details: { retryAfterMs: 3000 } })
})

test('a server that has stopped is named', async () => {
  const { failure, server } = await withProvider(() => 'Hi')
  await server.close()
  expect(await failure()).toMatchObject({
    kind: 'refused',
    message: expect.stringContaining(server.baseUrl),
  })
})

test.each<[string, Answer]>([
  ['before its headers', { stall: true }],
  ['in mid-stream', { stall: true, text: 'Half' }],
])(
  'a provider that goes silent %s is hung up on, by the deadline or by a stop',
  async (_, answer) => {
    const deadlines = new Set<() => void>()
    const after = (_: number, fire: () => void) => (
      deadlines.add(fire),
      () => deadlines.delete(fire)
    )
    const clock = { ...systemClock, after }
    const { call, failure, requests, deltas } = await withProvider(() => answer, {}, { clock })
    const underWay = (count: number) =>
      expect.poll(() => (answer.text ? deltas : requests), { timeout: 30_000 }).toHaveLength(count)

    const silent = failure()
    await underWay(1)
    deadlines.forEach((fire) => fire())
    expect(await silent).toMatchObject({
      kind: 'busy',
      message: expect.stringMatching(/silent for 5 min/),
    })

    const stop = new AbortController()
    const stopped = call({}, stop.signal)
    await underWay(2)
    stop.abort('stopped')
    await expect(stopped).rejects.toBe('stopped')
    await expect
      .poll(() => requests.map(({ aborted }) => aborted), { timeout: 30_000 })
      .toEqual([true, true])
    expect(deadlines.size).toBe(0)
  },
)

test('refused fields are dropped or renamed, and the next call knows it', async () => {
  const { call, requests } = await withProvider((request) => {
    if (request.stream_options)
      return { status: 422, body: '{"detail":[{"loc":["body","stream_options"]}]}' }
    return request.max_tokens ? refuse("Use 'max_completion_tokens', not 'max_tokens'.") : 'Hi'
  })
  await call({ maxOutputTokens: 50 })
  await call({ maxOutputTokens: 40 })
  expect(requests.map((request) => request.max_completion_tokens)).toEqual([
    undefined,
    undefined,
    50,
    40,
  ])
})

test("a limit above the model's own is dropped, and a lower one still holds", async () => {
  const { call, requests } = await withProvider(({ max_tokens = 0 }) =>
    max_tokens > 4096 ? refuse('max_tokens is too large') : 'Hi',
  )
  for (const maxOutputTokens of [9000, 100]) await call({ maxOutputTokens })
  expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([9000, undefined, 100])
})

test('a model with no tools or no sight answers without them, and says so', async () => {
  const { call, requests } = await withProvider(({ tools, messages }) => {
    if (tools) return refuse('library/m does not support tools')
    return Array.isArray(messages[0]!.content)
      ? refuse('This model does not support image input')
      : 'Hi'
  })
  const attachments = [
    { kind: 'image' as const, name: 'a.png', dataUrl: 'data:image/png;base64,AA' },
  ]
  const { notes } = await call({ turns: [{ role: 'user', text: 'Look', attachments }] })
  expect(notes.join(' ')).toMatch(/does not support tools.*cannot see images/)
  expect(requests.at(-1)).not.toHaveProperty('tools')
})

const CALL = {
  id: 'c1',
  function: { name: 'weather', arguments: '{}' },
  extra_content: { sig: 's' },
}
const THINKING_CALL = {
  events: [{ choices: [{ delta: { reasoning_content: 'Hm', tool_calls: [CALL] } }] }, '[DONE]'],
}

async function afterOneCall(next: Parameters<typeof withProvider>[0]) {
  const world = await withProvider((request, index) =>
    index ? next(request, index) : THINKING_CALL,
  )
  const turns: Turn[] = [
    { role: 'user', text: 'Hi' },
    { role: 'assistant', text: '', reply: await world.call() },
    { role: 'tool', callId: 'c1', text: 'Rain' },
  ]
  return { ...world, turns }
}

test('reasoning and signatures go back only to the model that sent them, until it refuses', async () => {
  const { call, requests, turns } = await afterOneCall((_, index) =>
    index === 2 ? refuse("property 'reasoning_content' is unsupported") : 'Wet',
  )
  await call({ turns, model: { providerId: 'a', model: 'other' } })
  await call({ turns })
  const sent = requests
    .slice(1)
    .map(({ messages }) => JSON.stringify(messages).match(/"Hm"|"sig"/g))
  expect(sent).toEqual([null, ['"Hm"', '"sig"'], null])
})

test('a model that calls tools when they are forbidden is asked again without any', async () => {
  const { call, requests, turns } = await afterOneCall(({ tools }) =>
    tools ? { toolCalls: [{ name: 'weather' }] } : 'Wet',
  )
  const reply = await call({ turns, forbidTools: true })
  expect(reply).toMatchObject({ text: 'Wet', toolCalls: [], usage: { inputTokens: 20 } })
  expect(requests[1]!.tool_choice).toBe('none')
  expect(requests[2]!.prompt).toContain('Rain')
})
