import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { ChannelMessage } from '@core/schema'
import { linesOf } from '@host/channels/content'
import { discord } from '@host/channels/discord'
import { slack } from '@host/channels/slack'
import { PLAIN, split } from '@host/channels/split'

const messageOf = (text: string, more: Partial<ChannelMessage> = {}): ChannelMessage => ({
  ...{ key: 'k', kind: 'done', title: 'Brief', text, format: 'reply', createdAt: 0 },
  ...more,
})

/** The bodies that a kind would post. */
async function bodiesOf(kind: typeof slack, message: ChannelMessage) {
  const bodies: Record<string, string>[] = []
  const fetch = async (_: unknown, init: RequestInit) => {
    bodies.push(JSON.parse(init.body as string))
    return new Response()
  }
  const channel = { id: 'c', config: { url: 'http://127.0.0.1/' }, context: { fetch } as never }
  for (const send of kind.partsOf(message, channel)) await send()
  return bodies
}

const BRIEF = `[thinking]
- Private musings

## News
A **bold** claim, with [a source](https://example.com/a_(1)?x=1&y=2), \`code\` and 2 * 3 < 7.

1. First
   - [x] nested
2. Second ![chart](https://example.com/c.png)

| Shop | Price |
| --- | --- |
| [Acme](https://acme.example) | 12 |

> Quoted

\`\`\`js
if (a < b) run()
\`\`\`

[todos]
- [ ] Call back
`

test('Slack gets its own markup', async () => {
  expect(await bodiesOf(slack, messageOf(BRIEF))).toEqual([
    {
      unfurl_links: false,
      unfurl_media: false,
      text: `*Brief*

*News*

A *bold* claim, with <https://example.com/a_(1)?x=1&amp;y=2|a source>, \`code\` and 2 * 3 &lt; 7.

1. First
   ☑ nested
2. Second <https://example.com/c.png|chart>

• *<https://acme.example|Acme>* · Price: 12

> Quoted

\`\`\`
if (a &lt; b) run()
\`\`\`

☐ Call back`,
    },
  ])
})

test('Discord gets its own markup', async () => {
  expect(await bodiesOf(discord, messageOf(BRIEF))).toEqual([
    {
      allowed_mentions: { parse: [] },
      flags: 4,
      content: `**Brief**

**News**

A **bold** claim, with [a source](https://example.com/a_%281%29?x=1&y=2), \`code\` and 2 \\* 3 \\< 7.

1. First
   ☑ nested
2. Second [chart](https://example.com/c.png)

• **[Acme](https://acme.example)** · Price: 12

> Quoted

\`\`\`js
if (a < b) run()
\`\`\`

☐ Call back`,
    },
  ])
})

test.each(['reply', 'plain', 'output'] as const)('%s text mentions nobody', async (format) => {
  const text = '<!channel> <@U1> <!subteam^S1> @here [<!everyone>](https://a.example) `<!here>`'
  const [body] = await bodiesOf(slack, messageOf(text, { format, title: '<!channel>' }))
  expect(body!.text).not.toMatch(/<[!@#]|@here/)
})

const plain = (text: string, more: Partial<ChannelMessage> = {}) =>
  split(linesOf(messageOf(text, more), { withTitle: false }), PLAIN).join()

test('text that is not a reply stays as it is', () => {
  const text = '# 1. *a* [b](c) <d> &amp; C:\\new\n- at https://example.com/a_b_c.\n\n---'
  expect(plain(text, { format: 'plain' })).toBe(text)
  expect(plain(`${text}\n\`\`\`\n    x`, { format: 'output' })).toBe(`${text}\n\`\`\`\n    x`)
})

test('findings and HTML cards read as text, and suggestions stay in the app', () => {
  const cards =
    '[findings]\n- error: Down\n\n[html]\n<p>See <a href="https://a.example/">it</a></p>\n\n[suggestions]\n- More'
  expect(plain(cards)).toBe('❌ Down\n\nSee it [https://a.example/]')
})

test('a link cannot pass for another site, or lead anywhere but the web', () => {
  expect(plain('[https://bank.example](https://evil.example)')).toBe('https://evil.example')
  expect(linesOf(messageOf('[x](javascript:alert(1))'))).not.toContainEqual(
    expect.objectContaining({ spans: [expect.objectContaining({ href: expect.anything() })] }),
  )
})

test('an approval shows what would be done, and how to answer', () => {
  const ask = { stepKey: 's', kind: 'tool', name: 'run_command', grant: null } as const
  const asks = [{ ...ask, text: 'Run this?', arguments: { command: 'ls \u202e-l' } }]
  expect(plain('', { kind: 'waiting', runId: 'r1', asks })).toMatch(
    /^Run this\?\n\ncommand: ls \\u\{202e\}-l\n\n.*zod approve r1/,
  )
})

test('every part of a long answer closes its own markup', async () => {
  const text = `**${'bold '.repeat(900).trim()}**\n\n\`\`\`py\n${'print(1)\n'.repeat(500)}\`\`\``
  const parts = (await bodiesOf(discord, messageOf(text))).map(({ content }) => content!)
  for (const part of parts) {
    expect(part.length).toBeLessThanOrEqual(2_000)
    expect([part.split('**').length % 2, part.split('```').length % 2]).toEqual([1, 1])
  }
  expect(parts[0]).toMatch(/^\*\*Brief\*\*\n\n\*\*bold/)
  const count = (pattern: RegExp) => parts.join('\n').match(pattern)!.length
  expect([count(/bold/g), count(/^print\(1\)$/gm)]).toEqual([900, 500])
})

test('splitting keeps every character whole and in order, and every part within the limit', () => {
  const characters = fc.constantFrom('a', 'e\u0301', '語', '👩‍👩‍👧', '🇫🇷', ' ')
  const texts = fc.array(characters, { maxLength: 300, size: 'max' })
  const sizeOf = (text: string) => Buffer.byteLength(text)
  const graphemes = (text: string) =>
    [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment).filter((c) => c !== ' ')
  fc.assert(
    fc.property(texts, fc.integer({ min: 20, max: 90 }), (given, limit) => {
      const text = given.join('')
      const parts = split([{ spans: [{ text }] }], { ...PLAIN, limit, sizeOf })
      expect(parts.filter((part) => sizeOf(part) > limit)).toEqual([])
      expect(parts.flatMap(graphemes)).toEqual(graphemes(text))
    }),
    { seed: 1 },
  )
})

test('an answer past the limit says that the rest is in Zod', () => {
  expect(plain('word '.repeat(30_000))).toMatch(/The rest is in Zod\.$/)
})

test('indented plain text does not become code with backslashes in it', () => {
  const message = messageOf('It failed:\n\n    at run (a.js:1)', { title: '', format: 'plain' })
  expect(split(linesOf(message), PLAIN)).toEqual([
    `It failed:\n\n${'\u00a0'.repeat(4)}at run (a.js:1)`,
  ])
})
