import { expect, test } from 'vitest'
import type { Turn } from '@core/llm/port'
import { requestOf, withProvider } from './setup'

const words = (count: number) => 'word '.repeat(count)
const history = (count: number): Turn[] => [
  { role: 'system', text: 'Be brief.' },
  ...Array.from({ length: count }, (_, n): Turn[] => [
    { role: 'user', text: `Question ${n}. ${words(100)}` },
    { role: 'assistant', text: `Answer ${n}.` },
  ]).flat(),
  { role: 'user', text: 'And now?' },
]
const withFiles = (files: Record<string, string>): Turn => ({
  role: 'user',
  text: 'Read',
  attachments: Object.entries(files).map(([name, text]) => ({ kind: 'text', name, text })),
})

test('files become blocks, images become parts, and no tools means no tools field', async () => {
  const { call, requests } = await withProvider(() => 'Seen')
  const url = 'data:image/png;base64,AA'
  const attachments = [
    { kind: 'text', name: 'a.csv', text: '1,2' },
    { kind: 'image', name: 'b.png', dataUrl: url },
  ] as const
  await call({ tools: [], turns: [{ role: 'user', text: 'Read', attachments: [...attachments] }] })
  expect(requests[0]!.messages[0]!.content).toEqual([
    { type: 'text', text: 'Read\n\n### File: a.csv\n1,2\n\n### File: b.png\n(an image)' },
    { type: 'image_url', image_url: { url } },
  ])
  expect(requests[0]).not.toHaveProperty('tools')
})

test("a document's pictures follow its text, as many as the context has room for", async () => {
  const { call, requests } = await withProvider(() => 'Seen', { preset: 'ollama' })
  const images = [1, 2, 3, 4, 5, 6].map((n) => ({
    name: `Image ${n} of a.pdf`,
    dataUrl: `data:image/png;base64,${n}`,
  }))
  const attachments = [{ kind: 'text' as const, name: 'a.pdf', text: 'Scans', images }]
  const { notes, flags } = await call({
    tools: [],
    turns: [{ role: 'user', text: 'Read', attachments }],
  })
  const note = "The model's context had room for 1 of the 6 images of a.pdf."
  expect(requests[0]!.messages[0]!.content).toEqual([
    {
      type: 'text',
      text: `Read\n\n### File: a.pdf\n[${note}]\nScans\n\n### File: Image 1 of a.pdf\n(an image)`,
    },
    { type: 'image_url', image_url: { url: images[0]!.dataUrl } },
  ])
  expect([notes, flags]).toEqual([[note], ['input-cut']])
})

test("Ollama's small context keeps the system prompt and the newest whole exchanges", async () => {
  const { call, models, requests } = await withProvider(() => 'Hi', { preset: 'ollama' })
  await call({ turns: history(200) })
  const { messages, bytes } = requests[0]!
  expect(messages.slice(0, 2)).toMatchObject([{ content: 'Be brief.' }, { role: 'user' }])
  expect(messages.slice(-2)).toMatchObject([{ content: 'Answer 199.' }, { content: 'And now?' }])
  expect(bytes).toBeLessThan(4096 * 5)
  const { inputTokens } = await models.quote(requestOf({ turns: history(200) }))
  expect(inputTokens).toBeGreaterThan(3000)
  expect(inputTokens).toBeLessThan(4096)
})

test('a long file or result is cut and marked, a short one stays whole, and a follow-up still sees it', async () => {
  const { call, requests } = await withProvider(() => 'Hi', {
    models: [{ id: 'm', contextTokens: 2000 }],
  })
  const asked = withFiles({ 'big.txt': '😀'.repeat(5_000_000), 'small.txt': 'All of it' })
  const { notes } = await call({ turns: [asked] })
  expect(notes).toEqual(["big.txt was cut to fit the model's context."])
  expect(requests[0]!.prompt).toMatch(
    /😀\n\[Cut to fit.* of 10000000 characters.*small.txt\nAll of it$/su,
  )

  await call({
    turns: [asked, { role: 'assistant', text: 'Done' }, { role: 'user', text: 'More?' }],
  })
  expect(requests[1]!.messages[0]!.content).toContain('### File: big.txt\n😀')

  await call({ turns: [withFiles({}), { role: 'tool', callId: 'c', text: words(9000) }] })
  expect(requests[2]!.toolResults[0]).toMatch(/^word .*\[Cut to fit/s)
})

test.each([
  { code: 'context_length_exceeded', message: 'No' },
  { type: 'exceed_context_size_error', message: 'No' },
  { message: 'prompt is too long: 9000 tokens > 4000 maximum' },
])(
  'an overflow (%j) drops old turns until the request fits, and is not repeated',
  async (error) => {
    const { call, requests } = await withProvider(({ bytes }) =>
      bytes > 12_000 ? { status: 400, error } : 'Hi',
    )
    expect((await call({ turns: history(50) })).text).toBe('Hi')
    const tries = requests.length
    expect(tries).toBeGreaterThan(1)
    await call({ turns: history(51) })
    expect(requests).toHaveLength(tries + 1)
  },
)

test('a prompt that cannot fit is refused with the ways out, never cut or retried for ever', async () => {
  const error = { code: 'context_length_exceeded' }
  const small = await withProvider(() => 'Hi', { preset: 'ollama' })
  const turns: Turn[] = [{ role: 'user', text: words(9000) }]
  expect((await small.failure({ turns })).message).toMatch(/does not fit.*context size/)
  expect(small.requests).toEqual([])

  const full = await withProvider(() => ({ status: 400, error }))
  expect((await full.failure({ turns })).message).toMatch(/does not fit/)
  expect(full.requests).toHaveLength(1)
})

test('a later request starts with the same messages and tools', async () => {
  const { call, requests } = await withProvider(() => 'Hi')
  await call({ turns: history(2) })
  await call({
    turns: [...history(2), { role: 'assistant', text: 'Hi' }, withFiles({})],
    forbidTools: true,
  })
  const [first, second] = requests.map(({ tools, messages }) => JSON.stringify([tools, messages]))
  expect(second!.startsWith(first!.slice(0, -2))).toBe(true)
})

test('a chat that has outgrown the context keeps the same start for several turns, and says what it lost', async () => {
  const { call, requests } = await withProvider(() => 'Hi', {
    models: [{ id: 'm', contextTokens: 8_000 }],
  })
  for (let count = 100; count < 116; count++)
    expect((await call({ turns: history(count) })).notes).toEqual([
      expect.stringMatching(/no room for \d+ older messages/),
    ])
  expect(new Set(requests.map(({ messages }) => messages[1]!.content)).size).toBeLessThanOrEqual(3)
})
