import OpenAI from 'openai'
import type { ResponseOutputItem } from 'openai/resources/responses/responses'
import { expect, test } from 'vitest'
import type { Provider } from '@core/schema'
import { openAiError, outputText, responsesStream, type Body, type Reply } from './api-server'
import { afterCalls, afterRounds, withApi } from './setup'

/** As a released version saved it: with no protocol. */
const SAVED = {
  preset: 'openai',
  baseUrl: 'https://api.openai.com/v1',
  models: [{ id: 'gpt-5.2' }],
}

const summary = ['Plan.', 'Check.'].map((text) => ({ type: 'summary_text' as const, text }))
const ITEMS: ResponseOutputItem[] = [
  { type: 'reasoning', id: 'rs_1', summary, encrypted_content: 'gAAAAABo' },
  outputText('Looking.', { phase: 'commentary' }),
  {
    type: 'function_call',
    id: 'fc_1',
    call_id: 'call_1',
    name: 'weather',
    arguments: '{"city":"Oslo"}',
  },
]
const says = (text: string, ending = {}) => responsesStream([outputText(text)], ending)

async function withOpenAi(
  answer: (body: Body, index: number) => Reply,
  given: Partial<Provider> = {},
) {
  const world = await withApi({ '/v1/responses': answer }, { ...SAVED, ...given })
  return { ...world, sent: () => world.bodies('/v1/responses') }
}

test('a saved provider uses Responses, stores nothing, and carries encrypted reasoning between rounds', async () => {
  const world = await withOpenAi(({ input }) =>
    input.length > 1 ? says('Wet') : responsesStream(ITEMS),
  )
  const reply = await world.call()
  expect(reply).toMatchObject({
    text: 'Looking.',
    reasoning: 'Plan.\n\nCheck.',
    toolCalls: [{ id: 'call_1', name: 'weather', arguments: { city: 'Oslo' } }],
  })
  expect((await world.call({ turns: afterCalls(reply), effort: 'low' })).text).toBe('Wet')

  const [first, second] = world.sent()
  expect(second).toMatchObject({
    store: false,
    instructions: 'Be brief.',
    include: ['reasoning.encrypted_content'],
    reasoning: { effort: 'low', summary: 'auto' },
    tools: [{ type: 'function', name: 'weather', strict: false }],
  })
  expect(second).not.toHaveProperty('previous_response_id')
  expect(second.input.slice(1)).toEqual([
    ...ITEMS,
    { type: 'function_call_output', call_id: 'call_1', output: 'Rain' },
  ])
  // The price table knows this model, so the server was asked nothing else.
  expect(world.received).toHaveLength(2)

  // OpenAI's own reader takes the same stream, so the stand-in speaks the real protocol.
  const stream = new OpenAI({ baseURL: world.baseUrl, apiKey: 'unused' }).responses.stream(first)
  expect((await stream.finalResponse()).output).toMatchObject(ITEMS)
})

test('cached input has its own price, with nothing typed', async () => {
  const usage = {
    input_tokens: 10_000,
    input_tokens_details: { cached_tokens: 8_000 },
    output_tokens: 100,
  }
  const { usage: counted } = await (await withOpenAi(() => says('Hi', { usage }))).call()
  expect(counted).toMatchObject({ inputTokens: 10_000, cachedTokens: 8_000, outputTokens: 100 })
  expect(counted.costUsd).toBeCloseTo((2_000 * 1.75 + 8_000 * 0.175 + 100 * 14) / 1e6, 9)
})

test('a model that does not reason, and an account that gets no summaries, are still answered', async () => {
  const { call, sent } = await withOpenAi(({ model, include, reasoning }) => {
    if (model === 'plain' && include)
      return openAiError(
        400,
        'Encrypted content is not supported with this model.',
        null,
        'include',
      )
    if (model === 'plain' && reasoning?.effort)
      return openAiError(
        400,
        "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
        'unsupported_parameter',
      )
    if (reasoning?.summary)
      return openAiError(
        400,
        'Your organization must be verified to generate reasoning summaries.',
        'unsupported_value',
        'reasoning.summary',
      )
    return says('Hi')
  })
  expect(await call({ effort: 'high' })).toMatchObject({ text: 'Hi', notes: [] })
  expect(sent().at(-1).reasoning).toEqual({ effort: 'high' })
  const plain = await call({ effort: 'high', model: { providerId: 'a', model: 'plain' } })
  expect(plain.notes).toEqual([
    'plain refused the reasoning effort "high", so it used its own default.',
  ])
  expect(plain.flags).toBeUndefined()
})

test('reasoning that cannot be decrypted, as after a change of key, is left out', async () => {
  const { call, sent } = await withOpenAi(({ input }, index) => {
    if (index === 0) return responsesStream(ITEMS)
    if (input[1].type !== 'reasoning') return says('Wet')
    return openAiError(
      400,
      'The encrypted content gAAA could not be verified.',
      'invalid_encrypted_content',
    )
  })
  expect((await call({ turns: afterCalls(await call()) })).text).toBe('Wet')
  expect(sent()[2].input.slice(1, 3)).toEqual([
    { type: 'message', role: 'assistant', content: 'Looking.' },
    { type: 'function_call', call_id: 'call_1', name: 'weather', arguments: '{"city":"Oslo"}' },
  ])
})

const USE_RESPONSES = openAiError(
  400,
  "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
  null,
  'reasoning_effort',
)

test("a gateway's model that takes tools only through Responses gets them there, from then on", async () => {
  const routes = {
    '/v1/chat/completions': () => USE_RESPONSES,
    '/v1/responses': () => responsesStream(ITEMS),
  }
  const { call, bodies } = await withApi(routes)
  const reply = await call()
  expect(reply).toMatchObject({
    toolCalls: [{ name: 'weather' }],
    notes: [expect.stringMatching(/used OpenAI Responses/)],
  })
  await call({ turns: afterCalls(reply) })
  expect(bodies('/v1/chat/completions')).toHaveLength(1)
  expect(bodies('/v1/responses')[1].input).toContainEqual(ITEMS[0])
})

test.each([
  ['the user chose Chat', { protocol: 'chat' as const }, { '/v1/responses': () => says('Hi') }],
  ['the gateway has no Responses', {}, {}],
])(
  'when %s, that model fails with the fix, and never loses its tools',
  async (_, given, routes) => {
    const { failure, bodies } = await withApi(
      { '/v1/chat/completions': () => USE_RESPONSES, ...routes },
      given,
    )
    expect(await failure()).toMatchObject({
      kind: 'fatal',
      message: expect.stringMatching(/needs the Responses protocol/),
    })
    expect(bodies('/v1/chat/completions')).toHaveLength(1)
  },
)

test('a saved model that Responses does not serve goes on through Chat', async () => {
  const { call } = await withApi(
    {
      '/v1/responses': () =>
        openAiError(
          400,
          "The requested model 'm' is not supported with the Responses API.",
          'model_not_found',
        ),
      '/v1/chat/completions': () => ({ json: { choices: [{ message: { content: 'Hi' } }] } }),
    },
    SAVED,
  )
  expect((await call()).text).toBe('Hi')
})

const half = says('Half').events.slice(0, 5)

test.each<[string, Reply, string, RegExp]>([
  [
    'a failed response',
    says('Half', { status: 'failed', error: { code: 'server_error', message: 'Oops' } }),
    'busy',
    /Oops/,
  ],
  [
    'a rate limit in mid-stream',
    {
      events: [
        ...half,
        { type: 'error', code: 'rate_limit_exceeded', message: 'Try again in 2s.' },
      ],
    },
    'busy',
    /limiting requests/,
  ],
  [
    'no quota in mid-stream',
    { events: [{ type: 'error', error: { code: 'insufficient_quota', message: 'Pay' } }] },
    'fatal',
    /out of credit/,
  ],
  [
    'a prompt against the policy',
    says('', { status: 'failed', error: { code: 'invalid_prompt', message: 'Flagged' } }),
    'fatal',
    /Flagged/,
  ],
  ['a stream that ends early', { events: half }, 'busy', /ended early/],
  [
    'an overflow',
    openAiError(
      400,
      'Your input exceeds the context window of this model.',
      'context_length_exceeded',
    ),
    'fatal',
    /does not fit/,
  ],
])('%s is asked once, and explained', async (_, answer, kind, message) => {
  const { failure, sent } = await withOpenAi(() => answer)
  expect(await failure()).toMatchObject({ kind, message: expect.stringMatching(message) })
  expect(sent()).toHaveLength(1)
})

test.each([
  [
    'is cut off',
    says('Once', { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } }),
    /length limit/,
  ],
  [
    'is filtered',
    says('Once', { status: 'incomplete', incomplete_details: { reason: 'content_filter' } }),
    /filter/,
  ],
  [
    'is a refusal',
    responsesStream([
      { ...outputText(''), content: [{ type: 'refusal', refusal: 'Once' }] } as ResponseOutputItem,
    ]),
    /refused/,
  ],
])('an answer that %s is flagged', async (_, answer, note) => {
  const reply = await (await withOpenAi(() => answer)).call()
  expect(reply).toMatchObject({
    text: 'Once',
    flags: ['answer-cut'],
    notes: [expect.stringMatching(note)],
  })
})

test('in a long run, an old call is shortened and keeps its reasoning', async () => {
  const call = { ...ITEMS[2]!, arguments: JSON.stringify({ city: 'word '.repeat(10_000) }) }
  const world = await withOpenAi(() => responsesStream([ITEMS[0]!, call]), {
    models: [{ id: 'gpt-5.2', contextTokens: 100_000 }],
  })
  await world.call({ turns: afterRounds(await world.call(), 20) })
  expect(world.sent()[1].input.slice(1, 3)).toMatchObject([
    ITEMS[0],
    { id: 'fc_1', arguments: expect.stringMatching(/^.{209} \[Shortened\.\]"}$/) },
  ])
})
