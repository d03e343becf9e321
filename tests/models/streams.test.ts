import fc from 'fast-check'
import { expect, test } from 'vitest'
import { splitThinkTags } from '@core/llm/think-tags'
import type { Answer } from '../support/provider'
import { withProvider } from './setup'

const delta = (delta: object) => ({ choices: [{ delta }] })
const finish = (finish_reason = 'stop') => ({ choices: [{ finish_reason }] })
const part = (name?: string, input?: unknown, rest = {}) =>
  delta({ tool_calls: [{ ...rest, function: { name, arguments: input } }] })

const replyTo = async (answer: Answer) => (await withProvider(() => answer)).call()
const failureOf = async (answer: Answer) => (await withProvider(() => answer)).failure()

test.each([
  [
    'have no index',
    [part('a', '{"n"', { id: 'x' }), part('', ':1}'), part('b', '{"n":2}', { id: 'y' })],
  ],
  [
    'all have index 0',
    [
      part('a', '{"n":1}', { id: 'x', index: 0 }),
      part('b', '{"n"', { id: 'y', index: 0 }),
      part('', ':2}', { index: 0 }),
    ],
  ],
  [
    'start at 1 and interleave',
    [
      part('a', '', { id: 'x', index: 1 }),
      part('b', '', { id: 'y', index: 2 }),
      part('', '{"n":1}', { index: 1, id: '' }),
      part('', '{"n":2}', { index: 2 }),
    ],
  ],
  [
    'repeat their name',
    [
      part('a', '{"n"', { id: 'x' }),
      part('a', ':1}', { id: 'x' }),
      part('a', ''),
      part('b', { n: 2 }, { id: 'y' }),
    ],
  ],
  ['have neither id nor index', [part('a', '{"n":1}'), part('b', '{"n":2}')]],
  [
    'share one id',
    [part('a', '{"n":1}', { id: 'x', index: 0 }), part('b', '{"n":2}', { id: 'x', index: 1 })],
  ],
])(
  'tool calls that %s arrive whole and apart, even when the stream ends with "stop"',
  async (_, events) => {
    const { toolCalls } = await replyTo({ events: [...events, finish()] })
    expect(toolCalls).toMatchObject([
      { name: 'a', arguments: { n: 1 } },
      { name: 'b', arguments: { n: 2 } },
    ])
    expect(new Set(toolCalls.map(({ id }) => id)).size).toBe(2)
  },
)

test('a call with no id gets nine letters and digits, and empty arguments are an empty object', async () => {
  const { toolCalls } = await replyTo({ events: [part('a', ''), finish()] })
  expect(toolCalls).toEqual([
    { id: expect.stringMatching(/^[a-z\d]{9}$/), name: 'a', arguments: {} },
  ])
})

test('broken arguments are kept for the error, and go back as valid JSON', async () => {
  const { call, requests } = await withProvider((_, index) =>
    index ? 'Sorry' : { toolCalls: [{ name: 'weather', arguments: '{"city": "Os' }] },
  )
  const reply = await call()
  expect(reply.toolCalls[0]!.brokenArguments).toBe('{"city": "Os')
  await call({
    turns: [
      { role: 'user', text: 'Hi' },
      { role: 'assistant', text: '', reply },
      { role: 'tool', callId: reply.toolCalls[0]!.id, text: 'Error: bad JSON' },
    ],
  })
  expect(requests[1]!.messages[1]!.tool_calls![0]!.function.arguments).toBe('{}')
})

test.each([
  [
    'reasoning_content',
    [delta({ reasoning_content: 'Hm', reasoning: 'Hm' }), delta({ content: 'Yes' })],
  ],
  ['reasoning', [delta({ reasoning: 'Hm', content: null }), delta({ content: 'Yes' })]],
  [
    'parts',
    [
      delta({
        content: [
          { type: 'thinking', thinking: [{ text: 'Hm' }] },
          { type: 'text', text: 'Yes' },
        ],
      }),
    ],
  ],
  [
    'think tags',
    ['\n<th', 'ink>H', 'm</t', 'hink>\n', '\nYes'].map((content) => delta({ content })),
  ],
])('reasoning sent as %s never reaches the answer', async (_, events) => {
  const { call, deltas } = await withProvider(() => ({ events: [...events, '[DONE]'] }))
  expect(await call()).toMatchObject({ text: 'Yes', reasoning: 'Hm' })
  expect(deltas.filter(({ type }) => type === 'text')).toEqual([{ type: 'text', text: 'Yes' }])
})

test('however a reply is cut, its think block comes out the same', () => {
  const split = (pieces: string[]) => {
    const parts = { text: '', reasoning: '' }
    const tags = splitThinkTags({
      add: (type, text) => (parts[type] += text),
      hasReasoning: () => false,
      moveTextToReasoning: () => Object.assign(parts, { text: '', reasoning: parts.text }),
    })
    pieces.forEach(tags.push)
    tags.end()
    return parts
  }
  const word = fc.constantFrom('<think>', '</think>', '<th', 'ink>', '</', ' ', '\n', 'a')
  fc.assert(
    fc.property(fc.array(word), (words) => {
      const whole = words.join('')
      expect(split([...whole])).toEqual(split([whole]))
      const closesFirst = /^(?:(?!<think>).)*<\/think>/s.test(whole)
      if (!whole.trimStart().startsWith('<think>') && !closesFirst)
        expect(split(words).text).toBe(whole)
    }),
  )
})

test('usage is read after the finish, survives a later null, and counts hidden reasoning', async () => {
  const usage = { prompt_tokens: 7, completion_tokens: 1, total_tokens: 30, cost_in_usd_ticks: 5e6 }
  const events = [
    { choices: [] },
    delta({ content: 'Hi' }),
    finish(),
    { choices: [], usage },
    { usage: null },
  ]
  expect((await replyTo({ events })).usage).toEqual({
    inputTokens: 7,
    outputTokens: 23,
    costUsd: 0.0005,
  })
})

test("cost is the provider's own, or else from the user's prices, and a guess is marked", async () => {
  const usages = [
    { inputTokens: 1000, outputTokens: 100, costUsd: 0.5 },
    { inputTokens: 1000, outputTokens: 100 },
    null,
  ]
  const prices = { inputPerMillion: 2, outputPerMillion: 10 }
  const { call } = await withProvider(
    (_, index) => ({ text: 'A few words', usage: usages[index] }),
    { models: [{ id: 'm', prices }] },
  )
  expect((await call()).usage.costUsd).toBe(0.5)
  expect((await call()).usage).toEqual({ inputTokens: 1000, outputTokens: 100, costUsd: 0.003 })
  const { usage } = await call()
  expect(usage).toMatchObject({ estimated: true, outputTokens: 3 })
  expect(usage.costUsd).toBeGreaterThan(0)
})

test.each<[string, Answer, RegExp]>([
  [
    'an error event',
    { events: [delta({ content: 'Half' }), { error: { message: 'Overloaded' } }] },
    /Overloaded/,
  ],
  [
    'an error in the choice',
    {
      events: [
        delta({ content: 'Half' }),
        { choices: [{ finish_reason: 'error', error: { code: 502, message: 'Gone' } }] },
        '[DONE]',
      ],
    },
    /Gone/,
  ],
  ['an end with no finish', { events: [delta({ content: 'Half' })] }, /ended early/],
  ['a dropped connection', { text: 'Half', cut: true }, /broke off/],
])('%s is a passing failure that keeps the partial text', async (_, answer, message) => {
  const error = await failureOf(answer)
  expect(error).toMatchObject({
    kind: 'busy',
    details: { partialText: 'Half', usage: { estimated: true } },
  })
  expect(error.message).toMatch(message)
})

test('a web page with status 200 is a failure, and one plain completion is an answer', async () => {
  const page = { body: '<html>Sign in</html>', headers: { 'content-type': 'text/html' } }
  expect((await failureOf(page)).message).toMatch(/web page.*\/v1/)
  const body = JSON.stringify({ choices: [{ message: { content: 'Whole' } }] })
  const reply = await replyTo({ body, headers: { 'content-type': 'application/json' } })
  expect(reply.text).toBe('Whole')
})

test('an answer that was cut short, refused or empty says so', async () => {
  expect(await replyTo({ text: 'Once', finishReason: 'length' })).toMatchObject({
    cutShort: true,
    notes: [expect.stringMatching(/cut short/)],
  })
  expect(await replyTo({ events: [delta({ refusal: 'No.' }), finish()] })).toMatchObject({
    text: 'No.',
    notes: ['m refused to answer.'],
  })
  expect(await failureOf({ text: ' ' })).toMatchObject({
    message: expect.stringMatching(/empty answer/),
    details: { usage: { outputTokens: 5 } },
  })
})
