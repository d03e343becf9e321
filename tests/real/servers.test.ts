// Each protocol against a real server with real weights. Sampling is greedy, so answers repeat.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import type { ModelRequest, Turn } from '@core/llm/port'
import { prepareAgain } from '@core/llm/request'
import type { ProtocolId } from '@core/schema'
import { openShell } from '../cli/shell'
import { openModels, requestOf } from '../models/setup'
import { startLlamaServer, startOllama } from './support/servers'

type Server = Awaited<ReturnType<typeof startOllama>>

const WEATHER = {
  name: 'get_weather',
  description: 'Get the current weather in a city.',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
}
const ask = (text: string): Partial<ModelRequest> => ({
  tools: [],
  turns: [{ role: 'user', text }],
})
const withFile = (question: string, text: string): Partial<ModelRequest> => ({
  tools: [],
  maxOutputTokens: 24,
  turns: [{ role: 'user', text: question, attachments: [{ kind: 'text', name: 'log.txt', text }] }],
})
const filler = (sentences: number) => 'The sky is blue and the grass is green. '.repeat(sentences)

function useServer(start: () => Promise<Server>) {
  const started = {} as Server
  beforeAll(async () => void Object.assign(started, await start()))
  afterAll(() => started.close?.())
  return started
}

/** What must hold for every server and protocol. */
function speaks(server: Server, protocol: ProtocolId) {
  const open = () => openModels({ env: { ...server.env, ZOD_PROTOCOL: protocol } })

  test(`${protocol}: an answer is streamed, with the server's own token counts`, async () => {
    const { call, deltas } = await open()
    const reply = await call({
      tools: [],
      turns: [
        { role: 'user', text: 'Hello.' },
        { role: 'assistant', text: 'Hello! How can I help?' },
        { role: 'user', text: 'What is the capital of France? Answer in one sentence.' },
      ],
    })
    expect(reply.text).toContain('Paris')
    expect(reply.protocol ?? 'chat').toBe(protocol)
    expect(deltas.length).toBeGreaterThan(3)
    expect(deltas.map((delta) => 'text' in delta && delta.text).join('')).toBe(reply.text)
    expect(reply.usage.estimated).toBeUndefined()
    expect(reply.usage.inputTokens).toBeGreaterThan(25)
    expect(reply.usage.outputTokens).toBeGreaterThan(3)
    expect(reply.notes).toEqual([])
  })

  test(`${protocol}: a tool is called, and its result is used`, async () => {
    const { call } = await open()
    const turns: Turn[] = [{ role: 'user', text: 'What is the weather in Oslo?' }]
    const first = await call({ turns, tools: [WEATHER] })
    expect(first.toolCalls).toMatchObject([{ name: 'get_weather', arguments: { city: 'Oslo' } }])
    expect(first.notes).toEqual([])
    turns.push(
      { role: 'assistant', text: first.text, reply: first },
      { role: 'tool', callId: first.toolCalls[0]!.id, text: 'Snow, 23 degrees below zero.' },
    )
    const second = await call({ turns, tools: [WEATHER] })
    expect(second.text).toContain('23')
    expect(prepareAgain(requestOf({ turns, tools: [WEATHER] }), second).isExact).toBe(true)
    if (protocol !== 'ollama') expect(second.usage.cachedTokens).toBeGreaterThan(100)

    const last = await call({ turns, tools: [WEATHER], forbidTools: true })
    expect(last.text).toContain('23')
    expect(last.toolCalls).toEqual([])
  })

  test(`${protocol}: an answer that reaches its limit is flagged`, async () => {
    const reply = await (
      await open()
    ).call({ ...ask('Tell me a long story.'), maxOutputTokens: 16 })
    expect(reply).toMatchObject({
      cutShort: true,
      flags: ['answer-cut'],
      usage: { outputTokens: 16 },
    })
  })

  test(`${protocol}: a stop in mid-answer ends the work on the server too`, async () => {
    const { models, call } = await open()
    const stop = new AbortController()
    const logged = server.log().length
    let pieces = 0
    const counting = requestOf(ask('Count from 1 to 1000, with commas between: 1, 2, 3,'))
    const stopped = models.call(counting, stop.signal, () => ++pieces === 5 && stop.abort('stop'))
    await expect(stopped).rejects.toBe('stop')
    await expect
      .poll(() => server.log().slice(logged), { timeout: 60_000 })
      .toMatch(/cancel task|aborting completion|POST +"\/api\/chat"/)
    expect((await call(ask('What is the capital of Italy?'))).text).toContain('Rome')
    expect(pieces).toBe(5)
  })
}

describe('llama-server', () => {
  const server = useServer(() => startLlamaServer({ contextTokens: 1024 }))

  for (const protocol of ['chat', 'responses', 'anthropic'] as const) {
    speaks(server, protocol)

    test(`${protocol}: a long file is cut once to the stated context, and the reply is flagged`, async () => {
      const { call, failure } = await openModels({ env: { ...server.env, ZOD_PROTOCOL: protocol } })
      const logged = server.log().length
      const reply = await call(withFile('What colour is the sky?', filler(2_000)))
      expect(reply.flags).toContain('input-cut')
      expect(reply.notes).toContain("log.txt was cut to fit the model's context.")
      expect(reply.usage.inputTokens).toBeGreaterThan(512)
      expect((await failure(ask(filler(2_000)))).message).toMatch(/does not fit the context/)
      expect(server.log().slice(logged)).not.toContain('exceeds the available context')
    })

    test(`${protocol}: a size that the user set too high is corrected by the server's refusal`, async () => {
      const { call, addProvider } = await openModels()
      const models = [{ id: server.model, contextTokens: 50_000 }]
      await addProvider({ baseUrl: server.baseUrl, protocol, models })
      const logged = server.log().length
      const reply = await call(withFile('What colour is the sky?', filler(2_000)))
      expect(reply.flags).toContain('input-cut')
      expect(
        server
          .log()
          .slice(logged)
          .match(/send_error.*exceeds the available context/g),
      ).toHaveLength(1)
    })
  }

  test("a turn goes on from one protocol's tool call in each of the others", async () => {
    const { call, addProvider } = await openModels()
    const protocols = ['chat', 'responses', 'anthropic'] as const
    const models = [{ id: server.model }]
    for (const id of protocols)
      await addProvider({ id, protocol: id, baseUrl: server.baseUrl, models })
    const on = (providerId: string, turns: Turn[]) =>
      call({ turns, tools: [WEATHER], model: { providerId, model: server.model } })
    const question: Turn = { role: 'user', text: 'What is the weather in Oslo?' }
    for (const from of protocols) {
      const reply = await on(from, [question])
      const turns: Turn[] = [
        question,
        { role: 'assistant', text: reply.text, reply },
        { role: 'tool', callId: reply.toolCalls[0]!.id, text: 'Snow, 23 degrees below zero.' },
      ]
      for (const to of protocols)
        expect((await on(to, turns)).text, `${from} to ${to}`).toContain('23')
    }
  })

  test('`zod model list` shows the model and its context with only the address set', async (context) => {
    const { json, profile } = await openShell(context)
    profile.env.OPENAI_BASE_URL = server.baseUrl
    expect(await json('model', 'list')).toMatchObject([
      { id: server.model, contextTokens: 1024, protocol: 'chat', sources: { context: 'server' } },
    ])
  })
})

describe('Ollama', () => {
  const server = useServer(() => startOllama({ contextTokens: 512 }))
  speaks(server, 'ollama')

  test('on a port of its own, it is asked for the context that a long file needs', async () => {
    const reply = await (
      await openModels({ env: server.env })
    ).call(withFile('What colour is the sky?', filler(240)))
    expect(reply.protocol).toBe('ollama')
    expect(reply.usage.inputTokens).toBeGreaterThan(2_200)
    expect(reply.flags ?? []).not.toContain('input-cut')
    expect(server.log().match(/.*truncating input.*/)).toBeNull()
  })

  test('a file that is too long even for the largest context is cut by Zod, never by Ollama', async () => {
    const { call, addProvider } = await openModels()
    const models = [{ id: server.model, contextTokens: 512 }]
    await addProvider({ baseUrl: server.baseUrl, preset: 'ollama', models })
    // Digits take more tokens than Zod estimates, so Ollama has to refuse the first try.
    const reply = await call(withFile('What is this?', '1 2 3 4 5 6 7 8 9 '.repeat(1_000)))
    expect(reply).toMatchObject({
      protocol: 'ollama',
      flags: expect.arrayContaining(['input-cut']),
    })
    expect(server.log().match(/.*truncating input.*/)).toBeNull()
  })

  test('held to its compatible API, it cuts in silence, and Zod notices', async () => {
    const { call, addProvider } = await openModels()
    const models = [{ id: server.model, contextTokens: 32_000 }]
    await addProvider({ baseUrl: server.baseUrl, protocol: 'chat', models })
    const reply = await call(withFile('What colour is the sky?', filler(2_100)))
    expect(reply.flags).toContain('input-cut')
    expect(reply.notes).toContainEqual(expect.stringMatching(/read only 51\d of about/))
  })

  test('when it has cut a request that seemed short enough, it is asked again through its own API', async () => {
    const { call } = await openModels({ env: server.env })
    // With no limit on the answer: a second try has to fit in what the first left of one.
    const reply = await call(ask(`${filler(60)}What colour is the sky? Answer in one word.`))
    expect(reply).toMatchObject({
      protocol: 'ollama',
      notes: expect.arrayContaining([expect.stringMatching(/so Zod used Ollama/)]),
    })
    expect(reply.flags ?? []).not.toContain('input-cut')
  })

  test('an unknown model is named', async () => {
    const env = { ...server.env, ZOD_PROTOCOL: 'ollama', ZOD_MODEL: 'absent' }
    expect((await (await openModels({ env })).failure()).message).toMatch(/has no model "absent"/)
  })
})
