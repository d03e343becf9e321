import { expect, test } from 'vitest'
import type { Turn } from '@core/llm/port'
import type { Provider } from '@core/schema'
import type { Body, Reply } from './api-server'
import { afterCalls, withApi } from './setup'

const says = (message: object, ending = {}) => ({
  lines: [
    { message: { role: 'assistant', content: '', ...message }, done: false },
    {
      message: { content: '' },
      done: true,
      done_reason: 'stop',
      prompt_eval_count: 10,
      eval_count: 5,
      ...ending,
    },
  ],
})
const HI = says({ content: 'Hi' })
const words = (count: number): Turn[] => [
  {
    role: 'user',
    text: 'Read',
    attachments: [{ kind: 'text', name: 'a.txt', text: 'word '.repeat(count) }],
  },
]

async function withOllama(
  answer: (body: Body, index: number) => Reply,
  { loaded = 0, ...given }: Partial<Provider> & { loaded?: number } = {},
) {
  const shown = {
    model_info: { 'qwen3.context_length': 40_960 },
    capabilities: ['completion', 'tools'],
  }
  const world = await withApi(
    {
      '/api/chat': answer,
      '/api/show': () => ({ json: shown }),
      '/api/ps': () => ({
        json: { models: loaded ? [{ name: 'm:latest', context_length: loaded }] : [] },
      }),
      '/v1/models': () => ({ json: { data: [{ id: 'm:latest', owned_by: 'library' }] } }),
      '/v1/chat/completions': () => ({
        json: { choices: [{ message: { content: 'Compatible' } }] },
      }),
    },
    { preset: 'ollama', ...given },
  )
  const sent = () => world.bodies('/api/chat')
  return { ...world, sent, windows: () => sent().map(({ options }) => options.num_ctx) }
}

test("a saved provider uses Ollama's own API, and its thinking goes back with the results", async () => {
  const tool_calls = [{ id: 'call_x', function: { name: 'weather', arguments: { city: 'Oslo' } } }]
  const { call, sent } = await withOllama((_, index) =>
    index ? HI : says({ thinking: 'Hm', tool_calls }),
  )
  const reply = await call({ effort: 'none' })
  expect(reply).toMatchObject({
    reasoning: 'Hm',
    protocol: 'ollama',
    usage: { inputTokens: 10, outputTokens: 5 },
  })
  await call({ turns: afterCalls(reply), maxOutputTokens: 500 })
  expect(sent()[0]).toMatchObject({ think: false, truncate: false, shift: false })
  expect(sent()[1].options.num_predict).toBe(500)
  expect(sent()[1].messages.slice(2)).toEqual([
    { role: 'assistant', content: '', thinking: 'Hm', tool_calls },
    { role: 'tool', content: 'Rain', tool_name: 'weather', tool_call_id: 'call_x' },
  ])
})

test("the context is the size that a request needs, up to the model's own, and a loaded one is kept", async () => {
  const { call, windows } = await withOllama(() => HI)
  const flags = []
  for (const count of [10, 21_000, 90_000]) flags.push((await call({ turns: words(count) })).flags)
  expect(windows()).toEqual([8_192, 32_768, 40_960])
  expect(flags).toEqual([undefined, undefined, ['input-cut']])

  const warm = await withOllama(() => HI, { loaded: 20_000 })
  await warm.call()
  expect(warm.windows()).toEqual([20_000])
})

test('a context that proves too small for the prompt or the answer is doubled, and nothing is cut', async () => {
  const { call, windows } = await withOllama(({ options: { num_ctx } }) => {
    if (num_ctx < 16_384)
      return { status: 400, json: { error: 'the input length exceeds the context length' } }
    const filled = { done_reason: 'length', prompt_eval_count: 9_000, eval_count: num_ctx - 9_000 }
    return num_ctx < 32_768 ? says({ content: 'Half' }, filled) : says({ content: 'Whole' })
  })
  expect(await call()).toMatchObject({ text: 'Whole', notes: [] })
  expect(windows()).toEqual([8_192, 16_384, 32_768])
})

test('a context that does not fit the memory is halved, and the cut is flagged', async () => {
  const { call, windows } = await withOllama(({ options }) =>
    options.num_ctx > 16_384
      ? {
          status: 500,
          json: {
            error: 'model requires more system memory (9.1 GiB) than is available (7.2 GiB)',
          },
        }
      : HI,
  )
  expect((await call({ turns: words(21_000) })).flags).toEqual(['input-cut'])
  expect(windows()).toEqual([32_768, 16_384])
})

test('an Ollama at an unknown address gets Chat, until a request needs more than its default context', async () => {
  const { call, windows } = await withOllama(() => HI, { preset: 'custom', loaded: 32_768 })
  expect((await call()).text).toBe('Compatible')
  // Through Chat, Ollama would load the model again with its default context.
  expect(await call({ turns: words(21_000) })).toMatchObject({ text: 'Hi', notes: [] })
  expect(windows()).toEqual([32_768])

  const held = await withOllama(() => HI, { preset: 'custom', protocol: 'chat' })
  expect(await held.call({ turns: words(21_000) })).toMatchObject({
    text: 'Compatible',
    flags: ['input-cut'],
  })
})

test('a model that takes no level of effort just thinks, and one that cannot think says so', async () => {
  const { call, sent } = await withOllama(({ model, think }) => {
    if (model === 'plain' && think)
      return { status: 400, json: { error: '"plain" does not support thinking' } }
    return think === 'high'
      ? { status: 400, json: { error: 'think value "high" is not supported for this model' } }
      : HI
  })
  expect((await call({ effort: 'high' })).notes).toEqual([])
  expect(sent().at(-1).think).toBe(true)
  const plain = await call({ effort: 'high', model: { providerId: 'a', model: 'plain' } })
  expect(plain.notes).toEqual([expect.stringMatching(/refused the reasoning effort/)])
})

test('an image is not sent to a model that would ignore it', async () => {
  const { call, sent } = await withOllama(() => HI)
  const attachments = [
    { kind: 'image' as const, name: 'a.png', dataUrl: 'data:image/png;base64,AA' },
  ]
  expect((await call({ turns: [{ role: 'user', text: 'Look', attachments }] })).flags).toEqual([
    'input-cut',
  ])
  expect(sent()[0].messages[0]).not.toHaveProperty('images')
})

test.each<[string, Reply, RegExp]>([
  [
    'an error in mid-stream',
    { lines: [HI.lines[0]!, { error: 'the runner has stopped' }] },
    /runner has stopped/,
  ],
  ['a stream that ends early', { lines: [HI.lines[0]!] }, /ended early/],
])('%s is a passing failure that keeps the partial text', async (_, answer, message) => {
  expect(await (await withOllama(() => answer)).failure()).toMatchObject({
    kind: 'busy',
    message: expect.stringMatching(message),
    details: { partialText: 'Hi' },
  })
})
