import { join } from 'node:path'
import { getLlama } from 'node-llama-cpp'
import { expect, onTestFinished, test, vi } from 'vitest'
import { addModelFile } from '@core/llm/on-device'
import type { JsonObject } from '@core/util/json'
import { schemaGrammar } from '@host/on-device/engine/schema-grammar'
import { tempFolder } from '../support/folder'
import { enginesOf, isRunning } from '../support/processes'
import { writeTinyModel } from '../support/tiny-model'
import { openModels, requestOf } from './setup'

const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 50_000 })
const SHORT = { tools: [], maxOutputTokens: 5 }

async function setUp(contextTokens?: number) {
  const world = await openModels()
  const file = writeTinyModel(join(tempFolder(), 'tiny.gguf'), { contextTokens })
  await addModelFile(world.hostFetch, file)
  /** Calls the host's relay, as the core does but with no fitting of the prompt. */
  const relay = (content: string) =>
    world.hostFetch('/api/providers/chat', {
      method: 'POST',
      body: JSON.stringify({
        callId: 'a',
        endpoint: { id: 'on-device', preset: 'on-device', baseUrl: 'http://localhost' },
        request: { model: 'tiny', messages: [{ role: 'user', content }] },
      }),
    })
  return { ...world, relay }
}

test('calls are answered in turn, with counted tokens and the shared prompt cached', async () => {
  const { call } = await setUp()
  const replies = await Promise.all([call(SHORT), call(SHORT)])
  for (const reply of replies) {
    expect(reply.text.trim()).toBe('la la la la la')
    expect(reply).toMatchObject({ cutShort: true, usage: { outputTokens: 5, costUsd: 0 } })
    expect(reply.usage.estimated).toBeFalsy()
  }
  // Either call can reach the engine first.
  const [first, second] = replies.map(({ usage }) => usage.cachedTokens ?? 0).sort((a, b) => a - b)
  expect(first).toBe(0)
  expect(second).toBeGreaterThan(0)
  expect(enginesOf(process.pid)).toHaveLength(1)
})

test('a prompt that is too long is an overflow, and an answer ends where the context does', async () => {
  const { relay } = await setUp(1_024)
  const { error } = await (await relay('x'.repeat(1_024))).json()
  expect(error).toMatchObject({ status: 400, codes: 'context_length_exceeded' })

  const events = await (await relay('x'.repeat(880))).text()
  const { choices, usage } = JSON.parse(events.match(/^data: (.*"usage".*)$/m)![1]!)
  expect(choices[0].finish_reason).toBe('length')
  expect(usage.prompt_tokens).toBeGreaterThan(880)
  expect(usage.prompt_tokens + usage.completion_tokens).toBeLessThan(1_024)
})

test('an image is left out, and the reply says so', async () => {
  const { call } = await setUp()
  const attachments = [{ kind: 'image' as const, name: 'a.png', dataUrl: 'data:image/png;base64,' }]
  const reply = await call({ ...SHORT, turns: [{ role: 'user', text: 'Look', attachments }] })
  expect(reply.notes.join()).toContain('cannot see images')
})

test('a stop in mid-answer stops the model, and keeps it loaded', async () => {
  const { models, call } = await setUp()
  const engines = enginesOf(process.pid)
  const question = { role: 'user', text: 'Sing' } as const
  const { inputTokens } = (await call({ ...SHORT, turns: [question] })).usage
  const stop = new AbortController()
  let deltas = 0
  const singing = models.call(requestOf({ tools: [], turns: [question] }), stop.signal, () => {
    if (++deltas === 10) stop.abort()
  })
  await expect(singing).rejects.toThrow(/abort/i)

  // Left alone it writes over 4,000 tokens. The cache shows how many it did write.
  const song = { role: 'assistant', text: ' la'.repeat(3_000) } as const
  const { usage } = await call({ ...SHORT, turns: [question, song, question] })
  expect(usage.cachedTokens).toBeGreaterThan(inputTokens)
  expect(usage.cachedTokens).toBeLessThan(3_000)
  expect(enginesOf(process.pid)).toEqual(engines)
})

test('a crash fails only the call under way, in a way that is retried', async () => {
  const { models, call } = await setUp()
  const [engine] = enginesOf(process.pid)
  let waiting: ReturnType<typeof call> | undefined
  const crashed = models.call(requestOf({ tools: [] }), new AbortController().signal, () => {
    if (waiting) return
    waiting = call(SHORT)
    process.kill(engine!, 'SIGKILL')
  })
  await expect(crashed).rejects.toMatchObject({
    kind: 'busy',
    message: expect.stringContaining('ended with SIGKILL'),
  })
  expect((await waiting!).text).toContain('la')
})

test('an idle model is unloaded, and loads again when it is needed', async () => {
  const { call } = await setUp()
  const [engine] = enginesOf(process.pid)
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  await call(SHORT)
  vi.advanceTimersByTime(4 * 60_000)
  await call(SHORT)
  expect(enginesOf(process.pid)).toEqual([engine])

  vi.advanceTimersByTime(5 * 60_000)
  await until(() => !isRunning(engine!))
  expect((await call(SHORT)).text).toContain('la')
})

const SCHEMAS: [string, JsonObject, unknown[], unknown[]][] = [
  [
    'optional properties may be left out, in any order',
    {
      type: 'object',
      properties: { a: { type: 'integer' }, 'b"é': { type: 'string' }, c: { enum: ['x', 1] } },
      required: ['b"é'],
    },
    [{ 'b"é': 'line\n"ü"' }, { a: -1, 'b"é': '' }, { c: 'x', 'b"é': '', a: 2 }],
    [{}, { a: 1 }, { 'b"é': 1 }, { 'b"é': '', a: 1.5 }, { 'b"é': '', c: 'y' }, { 'b"é': '', d: 1 }],
  ],
  ['no properties', { type: 'object', properties: {} }, [{}], [{ a: 1 }, []]],
  [
    'unions, lists of types and unknown keywords',
    {
      type: 'object',
      properties: {
        a: { anyOf: [{ type: 'string', format: 'uri', pattern: '^h' }, { type: 'null' }] },
        b: { type: ['number', 'boolean'], 'x-vendor': true },
        c: true,
        d: { type: 'array', items: { const: 1 }, minItems: 1, maxItems: 2 },
        e: { type: 'object', additionalProperties: { type: 'number' } },
      },
    },
    [
      {},
      { a: 'http://a' },
      { a: null, b: true },
      { c: [{ z: 1 }] },
      { d: [1, 1] },
      { e: { k: 1 } },
    ],
    [{ a: 1 }, { b: 'x' }, { d: [] }, { d: [1, 1, 1] }, { e: { k: 'x' } }],
  ],
  [
    'references, even circular and broken ones',
    {
      type: 'object',
      properties: {
        tree: { $ref: '#/definitions/node' },
        loop: { $ref: '#/definitions/loop' },
        lost: { $ref: '#/nowhere' },
        both: { allOf: [{ $ref: '#/definitions/node' }, { properties: { n: { type: 'null' } } }] },
      },
      definitions: {
        loop: { anyOf: [{ $ref: '#/definitions/loop' }, { type: 'string' }] },
        node: {
          properties: { kids: { type: 'array', items: { $ref: '#/definitions/node' } } },
          required: ['kids'],
        },
      },
    },
    [{ tree: { kids: [{ kids: [] }] } }, { loop: 'a', lost: 1 }, { both: { kids: [], n: null } }],
    [{ tree: { kids: [{}] } }, { both: { n: null } }],
  ],
]

test.for(SCHEMAS)('the grammar of a tool call: %s', async ([, schema, valid, invalid]) => {
  const llama = await getLlama({ build: 'never' })
  onTestFinished(() => llama.dispose())
  const grammar = await llama.createGrammar({
    grammar: schemaGrammar(schema),
    rootRuleName: 'arguments',
  })
  // llama.cpp's own matcher, which node-llama-cpp keeps for its tests.
  const matcher = grammar as unknown as { _testText(text: string): boolean }
  const accepts = (value: unknown) =>
    [0, 2].every((indent) => matcher._testText(JSON.stringify(value, null, indent)))
  expect(valid.filter((value) => !accepts(value))).toEqual([])
  expect(invalid.filter((value) => matcher._testText(JSON.stringify(value)))).toEqual([])
})
