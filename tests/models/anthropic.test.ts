import Anthropic from '@anthropic-ai/sdk'
import { expect, test } from 'vitest'
import { saveProvider } from '@core/llm/providers'
import { systemClock as clock } from '@core/util/clock'
import { anthropicError, anthropicStream, type Body, type Reply } from './api-server'
import { afterCalls, afterRounds, withApi } from './setup'

const MODEL = 'claude-sonnet-4-6'
/** As a released version saved it: with no protocol. */
const SAVED = {
  preset: 'anthropic',
  baseUrl: 'https://api.anthropic.com/v1',
  models: [{ id: MODEL }],
}

const BLOCKS: Anthropic.ContentBlockParam[] = [
  { type: 'thinking', thinking: 'Two cities.', signature: 'EqQBCkY+/==' },
  { type: 'redacted_thinking', data: 'EmwKAhgB' },
  { type: 'text', text: 'Looking.' },
  { type: 'tool_use', id: 'toolu_01', name: 'weather', input: { city: 'Oslo' } },
  { type: 'tool_use', id: 'toolu_02', name: 'weather', input: {} },
]
const says = (text: string, more = {}) => anthropicStream([{ type: 'text', text }], more)
const invalid = (message: string) => anthropicError(400, 'invalid_request_error', message)

async function withClaude(answer: (body: Body, index: number) => Reply, listed: object[] = []) {
  const routes = { '/v1/messages': answer, '/v1/models': () => ({ json: { data: listed } }) }
  const world = await withApi(routes, SAVED)
  return { ...world, sent: () => world.bodies('/v1/messages') }
}

test("a saved provider uses Messages, and signed thinking goes back as Anthropic's SDK would send it", async () => {
  const world = await withClaude(({ messages }) =>
    messages.length > 1 ? says('Wet') : anthropicStream(BLOCKS),
  )
  await saveProvider({ ...world, clock }, { ...world.provider, key: 'sk-ant-1234567890' })
  const reply = await world.call({ effort: 'high' })
  expect(reply).toMatchObject({ text: 'Looking.', reasoning: 'Two cities.', protocol: 'anthropic' })
  expect(reply.toolCalls.map((call) => call.arguments)).toEqual([{ city: 'Oslo' }, {}])
  expect((await world.call({ turns: afterCalls(reply), effort: 'high' })).text).toBe('Wet')

  const [first, second] = world.sent()
  const sdk = new Anthropic({ baseURL: world.origin, apiKey: 'unused' })
  const { content } = await sdk.messages.stream(first).finalMessage()
  expect(second.messages[1]).toEqual({
    role: 'assistant',
    content: JSON.parse(JSON.stringify(content)),
  })
  expect(second.messages[2].content).toMatchObject([
    { type: 'tool_result', tool_use_id: 'toolu_01', content: 'Rain' },
    { type: 'tool_result', tool_use_id: 'toolu_02', content: 'Rain' },
  ])
  expect(second).toMatchObject({
    thinking: { type: 'adaptive' },
    output_config: { effort: 'high' },
  })
  const { headers } = world.received.find(({ path }) => path === '/v1/messages')!
  expect(headers).toMatchObject({
    'x-api-key': 'sk-ant-1234567890',
    'anthropic-version': '2023-06-01',
  })
  expect(headers).not.toHaveProperty('authorization')
})

test('the system prompt and the last block are marked for the cache, whose reads and writes have their own prices', async () => {
  const usage = {
    input_tokens: 100,
    cache_read_input_tokens: 10_000,
    cache_creation_input_tokens: 2_000,
    output_tokens: 50,
  }
  const { call, sent, models } = await withClaude((_, index) =>
    index ? says('Wet', { usage }) : anthropicStream(BLOCKS),
  )
  const turns = afterCalls(await call())
  const reply = await call({ turns })
  expect(JSON.stringify(sent()[1]).match(/cache_control/g)).toHaveLength(2)
  expect(sent()[1].system).toEqual([
    { type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } },
  ])
  expect(sent()[1].messages[2].content[1].cache_control).toEqual({ type: 'ephemeral' })
  expect(reply.usage).toMatchObject({
    inputTokens: 12_100,
    cachedTokens: 10_000,
    cacheWriteTokens: 2_000,
  })
  expect(reply.usage.costUsd).toBeCloseTo(
    (100 * 3 + 10_000 * 0.3 + 2_000 * 3.75 + 50 * 15) / 1e6,
    9,
  )
  const { prices } = await models.quote({ model: null, turns, tools: [], forbidTools: false })
  expect(prices).toEqual({ inputPerMillion: 3.75, outputPerMillion: 15 })
})

test('the model list says how long an answer may be, and whether thinking takes a budget', async () => {
  const capabilities = { thinking: { supported: true, types: { adaptive: { supported: false } } } }
  const listed = [{ id: MODEL, max_input_tokens: 200_000, max_tokens: 32_000, capabilities }]
  const { call, sent } = await withClaude(() => says('Hi'), listed)
  await call()
  await call({ effort: 'medium' })
  await call({ effort: 'high', maxOutputTokens: 3_000 })
  await call({ effort: 'none' })
  expect(sent().map(({ max_tokens, thinking }) => [max_tokens, thinking])).toEqual([
    [32_000, undefined],
    [32_000, { type: 'enabled', budget_tokens: 8_192 }],
    [3_000, { type: 'enabled', budget_tokens: 1_500 }],
    [32_000, { type: 'disabled' }],
  ])
})

test('with no model list, refusals teach the same', async () => {
  const { call, sent } = await withClaude(({ max_tokens, thinking }) => {
    if (max_tokens > 8_192)
      return invalid(
        `max_tokens: ${max_tokens} > 8192, which is the maximum allowed number of output tokens`,
      )
    return thinking.type === 'adaptive'
      ? invalid('adaptive thinking is not supported on this model')
      : says('Hi')
  })
  expect(await call({ effort: 'low' })).toMatchObject({ text: 'Hi', notes: [] })
  expect(sent().at(-1)).toMatchObject({ max_tokens: 8_192, thinking: { budget_tokens: 2_048 } })
})

test('a signature that no longer holds is left out of that conversation alone, with a note', async () => {
  const { call, sent } = await withClaude((_, index) => {
    if (index === 1)
      return invalid(
        'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.',
      )
    return index ? says('Wet') : anthropicStream(BLOCKS)
  })
  const turns = afterCalls(await call())
  expect((await call({ turns })).notes).toEqual([
    expect.stringMatching(/refused its own earlier reasoning/),
  ])
  await call({ turns })
  expect(sent().map((body) => JSON.stringify(body).includes('EqQBCkY'))).toEqual([
    false,
    true,
    false,
    true,
  ])
})

test('branches at the root of a schema are folded, and a tool that is still refused is left out and named', async () => {
  const { call, sent } = await withClaude(({ tools }) => {
    const place = tools.findIndex(
      ({ input_schema: schema }: Body) =>
        schema.anyOf || schema.oneOf || schema.allOf || 'a b' in schema.properties,
    )
    return place < 0
      ? says('Hi')
      : invalid(`tools.${place}.custom.input_schema: JSON schema is invalid.`)
  })
  const text = { type: 'string' }
  const find = {
    name: 'find',
    description: 'Finds.',
    parameters: {
      $defs: {
        ById: { properties: { team: text, id: { type: 'number' } }, required: ['team', 'id'] },
      },
      allOf: [{ properties: { token: text }, required: ['token'] }],
      anyOf: [
        { $ref: '#/$defs/ById' },
        { properties: { team: text, id: text, name: text }, required: ['team', 'name'] },
      ],
    },
  }
  expect(await call({ tools: [find] })).toMatchObject({ text: 'Hi', notes: [] })
  expect(sent()[0].tools[0]).toMatchObject({
    description: 'Finds. Give team + id, or team + name.',
    input_schema: {
      type: 'object',
      properties: {
        token: text,
        team: text,
        name: text,
        id: { anyOf: [{ type: 'number' }, text] },
      },
      required: ['token', 'team'],
    },
  })

  const odd = { name: 'odd', description: '', parameters: { properties: { 'a b': text } } }
  expect(await call({ tools: [find, odd] })).toMatchObject({
    flags: ['tools-dropped'],
    notes: [expect.stringContaining('"odd"')],
  })
  expect(sent().at(-1).tools).toMatchObject([{ name: 'find' }])
})

test('an image is sent as a block, and forbidden tools stay defined', async () => {
  const { call, sent } = await withClaude(() => says('Seen'))
  const attachments = [
    { kind: 'image' as const, name: 'a.png', dataUrl: 'data:image/png;base64,AA' },
  ]
  await call({ turns: [{ role: 'user', text: 'Look', attachments }], forbidTools: true })
  expect(sent()[0].messages[0].content[0]).toEqual({
    type: 'image',
    source: { type: 'base64', media_type: 'image/png', data: 'AA' },
  })
  expect(sent()[0]).toMatchObject({ tools: [{ name: 'weather' }], tool_choice: { type: 'none' } })
})

const brokenBy = (type: string, message: string) => ({
  events: [...says('Half').events.slice(0, 5), { type: 'error', error: { type, message } }],
})

test.each<[string, Reply, string, RegExp]>([
  [
    'a wrong key',
    anthropicError(401, 'authentication_error', 'invalid x-api-key'),
    'fatal',
    /rejected the API key/,
  ],
  [
    'no credit',
    invalid('Your credit balance is too low to access the API.'),
    'fatal',
    /out of credit/,
  ],
  [
    'an unknown model',
    anthropicError(404, 'not_found_error', `model: ${MODEL}`),
    'fatal',
    /has no model "claude/,
  ],
  [
    'a rate limit',
    anthropicError(429, 'rate_limit_error', 'Slow down'),
    'busy',
    /limiting requests/,
  ],
  ['an overload', anthropicError(529, 'overloaded_error', 'Overloaded'), 'busy', /529.*Overloaded/],
  ['an overload in mid-stream', brokenBy('overloaded_error', 'Overloaded'), 'busy', /Overloaded/],
  [
    'a refusal in mid-stream',
    brokenBy('invalid_request_error', 'Output blocked'),
    'fatal',
    /Output blocked/,
  ],
  ['a stream that ends early', { events: says('Half').events.slice(0, 5) }, 'busy', /ended early/],
])('%s is asked once, and explained', async (_, answer, kind, message) => {
  const { failure, sent } = await withClaude(() => answer)
  expect(await failure()).toMatchObject({ kind, message: expect.stringMatching(message) })
  expect(sent()).toHaveLength(1)
})

test.each(['max_tokens', 'model_context_window_exceeded', 'refusal'] as const)(
  'an answer that stops for %s is flagged',
  async (stop) => {
    const { call } = await withClaude(() => says('Once', { stop }))
    expect(await call()).toMatchObject({ text: 'Once', flags: ['answer-cut'] })
  },
)

test('a call that is cut off before its arguments does not run with none', async () => {
  const { call } = await withClaude(() => anthropicStream(BLOCKS.slice(4), { stop: 'max_tokens' }))
  expect((await call()).toolCalls[0]!.brokenArguments).toBe('(cut off)')
})

test('in a long run, an old call is shortened and keeps its signed thinking', async () => {
  const call = { ...BLOCKS[3]!, input: { city: 'word '.repeat(10_000) } }
  const { sent, ...world } = await withClaude(
    () => anthropicStream([BLOCKS[0]!, call]),
    [{ id: MODEL, max_input_tokens: 100_000, max_tokens: 4_000 }],
  )
  await world.call({ turns: afterRounds(await world.call(), 20) })
  expect(sent()[1].messages[1].content).toEqual([
    BLOCKS[0],
    { ...call, input: { city: expect.stringMatching(/^.{200} \[Shortened\.\]$/) } },
  ])
})
