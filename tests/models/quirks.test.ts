// What providers and local servers are known to do on the Chat protocol.
import { expect, test } from 'vitest'
import type { Turn } from '@core/llm/port'
import { updateSettings } from '@core/store/settings'
import type { Answer, ProviderRequest } from '../support/provider'
import { anthropicStream, serveApi } from './api-server'
import { afterCalls, openModels, serve, withProvider } from './setup'

const refuse = (error: string | object, status = 400): Answer => ({ status, error })
const stream = (...deltas: object[]): Answer => ({
  events: [...deltas.map((delta) => ({ choices: [{ delta }] })), '[DONE]'],
})
const CALL = { tool_calls: [{ id: 'call_A1', function: { name: 'weather', arguments: '{}' } }] }
const assistants = ({ messages }: ProviderRequest) =>
  messages.filter(({ role }) => role === 'assistant')
const withFile = (text: string): Turn[] => [
  { role: 'user', text: 'Read', attachments: [{ kind: 'text', name: 'a.txt', text }] },
]

test("OpenRouter's fragments of reasoning go back as whole blocks, each with its signature", async () => {
  const block = { type: 'reasoning.text', format: 'anthropic-claude-v1', index: 0 }
  const sealed = { type: 'reasoning.encrypted', data: 'Zm9v', index: 0 }
  const fragments = [
    { ...block, text: 'One', signature: '' },
    { ...block, text: ' thought.' },
    { ...block, signature: 'sig1' },
    { ...block, text: 'Another.' },
    { ...block, text: '', signature: 'sig2' },
    sealed,
  ]
  const { call, requests } = await withProvider(
    (_, index) =>
      index
        ? 'Wet'
        : stream(
            ...fragments.map((each) => ({ reasoning: each.text, reasoning_details: [each] })),
            CALL,
          ),
    { preset: 'openrouter', models: [{ id: 'anthropic/claude-opus-4.8' }] },
  )
  await call({ turns: afterCalls(await call()) })
  expect(assistants(requests[1]!)[0]).toEqual({
    role: 'assistant',
    content: null,
    tool_calls: [expect.anything()],
    reasoning_details: [
      { ...block, text: 'One thought.', signature: 'sig1' },
      { ...block, text: 'Another.', signature: 'sig2' },
      sealed,
    ],
  })
  expect(requests[1]!.messages[0]!.content).toEqual([
    { type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } },
  ])
})

test.each([
  ['deepseek', 2],
  ['custom', 3],
])(
  'DeepSeek gets reasoning_content on every message of the assistant (preset %s)',
  async (preset, count) => {
    const { call, requests } = await withProvider(
      (request, index) => {
        if (assistants(request).some((message) => message.reasoning_content === undefined))
          return refuse(
            'The `reasoning_content` in the thinking mode must be passed back to the API.',
          )
        return index ? 'Wet' : stream({ reasoning_content: 'Hm', ...CALL })
      },
      { preset },
    )
    const earlier: Turn[] = [
      { role: 'user', text: 'Hi' },
      { role: 'assistant', text: 'Hello' },
    ]
    await call({ turns: [...earlier, ...afterCalls(await call())] })
    expect(assistants(requests.at(-1)!).map((message) => message.reasoning_content)).toEqual([
      '',
      'Hm',
    ])
    expect(requests).toHaveLength(count)
  },
)

test('reasoning that came as `reasoning` goes back so, unless that is refused', async () => {
  const { call, requests } = await withProvider((_, index) =>
    index === 0
      ? stream({ reasoning: 'Hm', ...CALL })
      : index === 1
        ? refuse("property 'reasoning' is unsupported")
        : 'Wet',
  )
  expect((await call({ turns: afterCalls(await call()) })).text).toBe('Wet')
  expect(assistants(requests[1]!)[0]).toHaveProperty('reasoning', 'Hm')
  expect(assistants(requests[2]!)[0]).not.toHaveProperty('reasoning')
})

/** Counts the limit on the answer toward the tokens of a minute, as Groq and OpenAI do. */
const perMinute = (most: number, status: number) => (request: ProviderRequest) => {
  const requested = Math.ceil(request.bytes / 5) + (request.max_tokens ?? 0)
  const message = `Request too large for model \`m\` on tokens per minute (TPM): Limit ${most}, Requested ${requested}, please reduce your message size and try again.`
  return requested > most
    ? refuse({ message, type: 'tokens', code: 'rate_limit_exceeded' }, status)
    : 'Hi'
}

test("Groq's 413 lowers the limit on the answer, and cuts none of the input", async () => {
  const { call, requests } = await withProvider(perMinute(6_000, 413))
  const request = { turns: withFile('word '.repeat(2_000)), maxOutputTokens: 50_000 }
  const reply = await call(request)
  expect(reply.flags).toBeUndefined()
  expect(reply.notes).toEqual([expect.stringMatching(/limited it to 3,\d+ tokens/)])
  expect(requests[1]!.prompt).toBe(requests[0]!.prompt)
  await call(request)
  expect(requests).toHaveLength(3)
})

test('a 413 that gives no figures lowers that limit first too', async () => {
  const { call, requests } = await withProvider(({ max_tokens = 0 }) =>
    max_tokens > 3_000 ? refuse('Too big', 413) : 'Hi',
  )
  expect((await call({ maxOutputTokens: 50_000 })).text).toBe('Hi')
  expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([50_000, 4_096, 2_048])
  await call()
  expect(requests.at(-1)).not.toHaveProperty('max_tokens')
})

test("OpenAI's 429 for a request larger than a minute's tokens is an overflow, and is never sent twice", async () => {
  const { call, failure, requests } = await withProvider(perMinute(30_000, 429))
  expect((await call({ turns: withFile('word '.repeat(60_000)) })).flags).toEqual(['input-cut'])
  expect(requests).toHaveLength(2)
  expect(await failure({ turns: [{ role: 'user', text: 'word '.repeat(60_000) }] })).toMatchObject({
    kind: 'fatal',
    message: expect.stringMatching(/may send to m in a minute/),
  })
  expect(requests).toHaveLength(3)
})

test.each([
  ['max_tokens is too large: 90000. This model supports at most 16384 completion tokens.', 400],
  ['Invalid max_tokens value, the valid range of max_tokens is [1, 16384]', 400],
  [
    '`max_tokens` must be less than or equal to `16384`, the maximum value for `max_tokens` is less than the `context_window` for this model',
    400,
  ],
  ['This request requires more credits, or fewer max_tokens. You can only afford 16384.', 402],
])('the highest limit is read from "%s"', async (message, status) => {
  const { call, requests } = await withProvider(({ max_tokens = 0 }) =>
    max_tokens > 16_384 ? refuse(message, status) : 'Hi',
  )
  await call({ maxOutputTokens: 90_000 })
  expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([90_000, 16_384])
})

const TOOL_USE_FAILED = {
  code: 'tool_use_failed',
  message: 'Failed to call a function. Please adjust your prompt.',
}

test.each<[string, Answer]>([
  ["Groq's 400", refuse(TOOL_USE_FAILED)],
  ["Groq's, in mid-stream", { events: [{ error: { ...TOOL_USE_FAILED, status_code: 400 } }] }],
  ["Ollama's", refuse("error parsing tool call: raw='{'", 500)],
  ["Gemini's", { text: '', finishReason: 'function_call_filter: MALFORMED_FUNCTION_CALL' }],
])('after a bad generation (%s) the model is asked again, with its tools', async (_, bad) => {
  const { call, requests } = await withProvider((_, index) => (index ? stream(CALL) : bad))
  expect(await call()).toMatchObject({ toolCalls: [{ name: 'weather' }], notes: [] })
  expect(requests[1]!.tools).toEqual(requests[0]!.tools)

  const hopeless = await withProvider(() => bad)
  expect(await hopeless.failure()).toMatchObject({
    kind: 'busy',
    message: expect.stringMatching(/cannot be read/),
  })
  expect(hopeless.requests).toHaveLength(3)
})

const VLLM_ERROR = {
  object: 'error',
  message: 'The engine is dead.',
  type: 'InternalServerError',
  code: 500,
}

test.each<[string, Answer]>([
  [
    'as an event',
    { events: [{ choices: [{ delta: { content: 'Half' } }] }, VLLM_ERROR, '[DONE]'] },
  ],
  [
    'as the whole body',
    { body: JSON.stringify(VLLM_ERROR), headers: { 'content-type': 'application/json' } },
  ],
  ['as a bare line', { body: `${JSON.stringify(VLLM_ERROR)}\n\ndata: [DONE]\n\n` }],
  ['in a field named error', { body: `error: ${JSON.stringify(VLLM_ERROR)}\n\ndata: [DONE]\n\n` }],
])('an error sent with status 200, %s, is a failure', async (_, answer) => {
  expect((await (await withProvider(() => answer)).failure()).message).toMatch(/engine is dead/)
})

test('reasoning whose opening tag was in the template is taken back from the answer', async () => {
  const { call, deltas } = await withProvider(() => ({
    text: ['The user ', 'greets me.\n</th', 'ink>', '\n\nHello.'],
  }))
  expect(await call()).toMatchObject({ text: 'Hello.', reasoning: 'The user greets me.\n' })
  expect(deltas.slice(-3)).toEqual([
    { type: 'restart' },
    { type: 'reasoning', text: 'The user greets me.\n' },
    { type: 'text', text: 'Hello.' },
  ])
})

test.each([
  'Close it with `</think>`.',
  'The </think> tag ends it.',
  'Use s.split(/</think>/) to strip it.',
  'Write <think>this</think>, then answer.',
])('an answer about the tag stays whole: %s', async (text) =>
  expect(await (await withProvider(() => text)).call()).toMatchObject({ text, reasoning: '' }),
)

const WRITTEN = '{"name": "weather", "arguments": {"city": "Oslo"}}'
const TAGGED = `<tool_call>\n${WRITTEN}\n</tool_call>`

test.each([
  [TAGGED, '', 1],
  [`Looking.\n${TAGGED}\n${TAGGED}`, 'Looking.', 2],
  [`<tool_call>${WRITTEN}`, '', 1],
  [`[TOOL_CALLS][${WRITTEN}]`, '', 1],
  [`<|python_tag|>${WRITTEN.replace('arguments', 'parameters')}`, '', 1],
  [WRITTEN, '', 1],
  ['{"arguments": {"city": "Oslo"}, "name": "weather"}', '', 1],
  ['{"type": "function", "name": "weather", "parameters": {"city": "Oslo"}}', '', 1],
  [`<tools>${WRITTEN}</tools>`, '', 1],
  [`<tool_call>\n\`\`\`json\n${WRITTEN}\n\`\`\`\n</tool_call>`, '', 1],
])('a plain call written as text is run: %j', async (written, text, count) => {
  const { call, deltas } = await withProvider(() => written)
  const reply = await call()
  expect(reply).toMatchObject({
    text,
    toolCalls: Array(count).fill({ name: 'weather', arguments: { city: 'Oslo' } }),
  })
  expect(reply.flags).toBeUndefined()
  expect(deltas.slice(1)).toEqual([{ type: 'restart' }, ...(text ? [{ type: 'text', text }] : [])])
})

test.each([
  ['names a tool that is not on offer', TAGGED.replace('weather', 'launch'), {}],
  ['has no markup and names no tool on offer', WRITTEN.replace('weather', 'launch'), {}],
  ['is not JSON', '<tool_call>{"name": "weather", "arguments": {"city": </tool_call>', {}],
  [
    'is in a form whose values have no types',
    '<tool_call><function=weather><parameter=city>Oslo',
    {},
  ],
  ['is followed by more text', `${TAGGED}\nIt is sunny.`, {}],
  ['is in a code block', `\`\`\`json\n${WRITTEN}\n\`\`\``, {}],
  ['follows a sentence, with no markup', `I will look.\n\`\`\`json\n${WRITTEN}\n\`\`\``, {}],
  ["is DeepSeek's", '<｜DSML｜tool_calls><｜DSML｜invoke name="weather">', {}],
  ["is DeepSeek's older one", '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather', {}],
  ["is Kimi's", '<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0', {}],
  ["is Gemma's", '<|tool_call>call:weather{city:Oslo}<tool_call|>', {}],
  ["is gpt-oss's", '<|channel|>commentary to=functions.weather<|message|>{}', {}],
  ['comes when tools are forbidden', TAGGED, { forbidTools: true }],
  ['is copied from a file', `It says: ${TAGGED}`, { turns: withFile(`Hello. ${TAGGED}`) }],
])('a call written as text that %s is flagged, and not run', async (_, text, request) => {
  const reply = await (await withProvider(() => text)).call(request)
  expect(reply).toMatchObject({ text, toolCalls: [], flags: ['call-not-run'] })
})

test.each([
  '{"name": "resnet50", "parameters": 25600000}',
  `Qwen writes \`<tool_call>{…}</tool_call>\`.`,
  'Qwen writes <tool_call> before a call.',
])('an answer that only resembles a call is clean: %s', async (text) =>
  expect(await (await withProvider(() => text)).call()).not.toHaveProperty('flags'),
)

test.each<[Answer, number]>([
  [
    {
      status: 429,
      body: JSON.stringify([
        {
          error: {
            code: 429,
            message: 'You exceeded your current quota.',
            details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '37s' }],
          },
        },
      ]),
    },
    37_000,
  ],
  [refuse('Rate limit reached. Please try again in 1m2.5s.', 429), 62_500],
  [{ ...refuse('Please try again in 20ms.', 429), headers: { 'retry-after': '1' } }, 1_000],
])('a delay that is stated in the body is kept to (%#)', async (answer, retryAfterMs) => {
  expect(await (await withProvider(() => answer)).failure()).toMatchObject({
    kind: 'busy',
    details: { retryAfterMs },
  })
})

test("the fallback gets another protocol's calls with ids and signatures that Mistral and Gemini take", async () => {
  const first = await serveApi({
    '/v1/messages': (_, index) =>
      index
        ? { status: 529, json: { error: { message: 'Overloaded' } } }
        : anthropicStream([
            { type: 'thinking', thinking: 'Hm', signature: 'claude-only' },
            { type: 'tool_use', id: 'toolu_01A09q90qw90lq917835lq9', name: 'weather', input: {} },
          ]),
  })
  const spare = await serve((request) => {
    const [call] = assistants(request)[0]!.tool_calls!
    if (!/^[a-zA-Z0-9]{9}$/.test(call!.id) || request.messages.at(-1)!.tool_call_id !== call!.id)
      return refuse('Tool call id must be a-z, A-Z, 0-9, with a length of 9.')
    return 'extra_content' in call!
      ? 'Wet'
      : refuse('Function call is missing a thought_signature in functionCall parts.')
  })
  const { call, addProvider, store } = await openModels()
  await addProvider({ baseUrl: first.baseUrl, protocol: 'anthropic' })
  await addProvider({ id: 'b', baseUrl: spare.baseUrl })
  await updateSettings(store, { fallbackModel: { providerId: 'b', model: 'm' } })
  expect((await call({ turns: afterCalls(await call()) })).text).toBe('Wet')
  expect(JSON.stringify(spare.requests.at(-1)!.messages)).toContain(
    'skip_thought_signature_validator',
  )
  expect(JSON.stringify(spare.requests)).not.toContain('claude-only')
})

test.each([
  "Invalid schema for function 'odd': 'x' is not valid under any of the given schemas.",
  'GenerateContentRequest.tools[0].function_declarations[1].parameters.properties: should be non-empty',
  "Invalid 'tools[1].function.description': string too long. Unsupported for this tool.",
])('the one tool that is refused is left out, and the others stay: %s', async (message) => {
  const { call, requests } = await withProvider(({ toolNames }) =>
    toolNames.includes('odd') ? refuse(message) : 'Hi',
  )
  const tools = ['weather', 'odd'].map((name) => ({ name, description: '', parameters: {} }))
  expect(await call({ tools })).toMatchObject({
    flags: ['tools-dropped'],
    notes: [expect.stringContaining('"odd"')],
  })
  expect(requests[1]!.toolNames).toEqual(['weather'])
})

test('a server that read far fewer tokens than were sent is noticed, but a thrifty tokenizer is not blamed', async () => {
  const { call } = await withProvider(() => ({
    text: 'Hi',
    usage: { inputTokens: 4_096, outputTokens: 1 },
  }))
  expect(await call({ turns: withFile('word '.repeat(21_000)) })).toMatchObject({
    flags: ['input-cut'],
    notes: [expect.stringMatching(/read only 4,096 of about 23,\d+ tokens/)],
  })
  expect((await call({ turns: withFile('应付金额三千元，'.repeat(5_000)) })).flags).toEqual([
    'input-cut',
  ])
  expect((await call({ turns: withFile('प्रधानमंत्री '.repeat(3_000)) })).notes).toEqual([])
})

test("the context that llama-server states is used from the first request, and its model's name brings no price", async () => {
  const data = [{ id: 'gpt-4o', owned_by: 'llamacpp', meta: { n_ctx: 2_048, n_ctx_train: 32_768 } }]
  const server = await serve(
    ({ bytes }) => (bytes > 2_048 * 5 ? refuse('exceeds the context size') : 'Hi'),
    {
      '/v1/models': { data },
    },
  )
  const { call } = await openModels({ env: { OPENAI_BASE_URL: server.baseUrl } })
  const reply = await call({ turns: withFile('word '.repeat(21_000)) })
  expect(reply.flags).toEqual(['input-cut'])
  expect(reply.usage.costUsd).toBeUndefined()
  expect(server.requests).toHaveLength(1)
})

test('a call that is written inside the reasoning, with no answer after it, is run', async () => {
  const { call } = await withProvider(() => ({ reasoning: `I need the weather.\n${TAGGED}` }))
  expect(await call()).toMatchObject({ text: '', toolCalls: [{ name: 'weather' }] })
})

test('a lone closing tag is text when the server has sent the reasoning apart', async () => {
  const answer = { reasoning: 'Hm', text: 'Stray tags:\n</think>\n</div>' }
  expect(await (await withProvider(() => answer)).call()).toMatchObject(answer)
})

test("bad generations are not asked for again once they have used the answer's allowance", async () => {
  const { failure, requests } = await withProvider(() => refuse(TOOL_USE_FAILED))
  await failure({ turns: withFile('word '.repeat(1_000)), maxOutputTokens: 1_500 })
  expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([1_500, expect.closeTo(350, -2)])
})

test.each([
  'Context size has been exceeded.',
  'Connection error. Received Model Group=kimi-k2-thinking',
  "Unexpected token '<' in JSON",
])('a 500 that says "%s" is a passing fault, and changes nothing', async (message) => {
  const { failure, requests } = await withProvider(() => refuse(message, 500))
  expect(await failure({ effort: 'high', maxOutputTokens: 50_000 })).toMatchObject({ kind: 'busy' })
  expect(requests).toHaveLength(1)
})

test('no unusual finish reason lets half an answer pass for a whole one', async () => {
  const reasons = [
    'abort',
    'network_error',
    'insufficient_system_resource',
    'SAFETY',
    'RECITATION',
    'sensitive',
  ]
  const { call, failure } = await withProvider((_, index) => ({
    text: 'Half',
    finishReason: reasons[index],
  }))
  for (let n = 0; n < 3; n++) expect((await failure()).kind).toBe('busy')
  for (let n = 0; n < 3; n++) expect((await call()).flags).toEqual(['answer-cut'])
})

test('any number of tools can be refused, one at a time', async () => {
  const tools = Array.from({ length: 20 }, (_, n) => ({
    name: `t${n}`,
    description: '',
    parameters: {},
  }))
  const { call, requests } = await withProvider(({ toolNames }) =>
    toolNames[1] ? refuse(`Invalid schema for function '${toolNames[1]}'`) : 'Hi',
  )
  expect((await call({ tools })).flags).toEqual(['tools-dropped'])
  await call({ tools })
  expect(requests).toHaveLength(21)
})

test("an overflow of input plus answer gets the answer's limit that fits", async () => {
  const { call, requests } = await withProvider(({ max_tokens = 0 }) =>
    max_tokens > 40_000
      ? refuse(
          `input length and \`max_tokens\` exceed context limit: 20000 + ${max_tokens} > 60000`,
        )
      : 'Hi',
  )
  expect(
    (await call({ turns: withFile('word '.repeat(20_000)), maxOutputTokens: 64_000 })).notes,
  ).toEqual([])
  expect(requests[1]!.max_tokens).toBeGreaterThan(30_000)
})

test('arguments that arrive as an object keep their digits, also beside a short dummy key', async () => {
  const call = '{"function":{"name":"weather","arguments":{"id":1234567890123456789}}}'
  const server = await serve(() => ({
    events: [`{"choices":[{"delta":{"tool_calls":[${call}]}}]}`, '[DONE]'],
  }))
  const reply = await (
    await openModels({ env: { ...server.env, OPENAI_API_KEY: '12345678' } })
  ).call()
  expect(reply.toolCalls).toMatchObject([{ exactJson: '{"id":1234567890123456789}' }])
})
