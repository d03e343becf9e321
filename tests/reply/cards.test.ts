import { readCard } from '@core/reply/cards'
import { plainLine, plainText } from '@core/reply/plain'
import { DEFAULT_SYSTEM_PROMPT } from '@core/reply/prompt'
import { parseReply } from '@core/reply/sections'
import { expect, test } from 'vitest'

const cards = (reply: string) => parseReply(reply).map((section) => readCard(section).card)

test.each([
  [
    '[Thinking] first\n- second\n2. third',
    { kind: 'thinking', items: ['first', 'second', 'third'] },
  ],
  ['[suggestions]\n• One\n* Two', { kind: 'suggestions', items: ['One', 'Two'] }],
  ['[file] a.txt', { kind: 'files', items: ['a.txt'] }],
  ['[file:a.txt]', { kind: 'files', items: ['a.txt'] }],
  ['[files]\r\na.txt\r\nb c.pdf\r\n[/files]', { kind: 'files', items: ['a.txt', 'b c.pdf'] }],
  ['[code:py]\n  x = 1\n', { kind: 'code', language: 'py', text: '  x = 1' }],
  ['[code]\n\n```js\r\na\r\nb\r\n```', { kind: 'code', language: 'js', text: 'a\nb' }],
  ['[error:Network] No route', { kind: 'error', title: 'Network', text: 'No route' }],
  ['[tool:ls]\na\n\nb', { kind: 'tool', title: 'ls', text: 'a\n\nb' }],
  ['[security-warning] Leak [/security-warning]', { kind: 'security-warning', text: 'Leak' }],
  ['[task-completed] Sent', { kind: 'task-completed', text: 'Sent' }],
  ['[html]<b>x</b>[/html]', { kind: 'html', text: '<b>x</b>' }],
  ['[divider]', { kind: 'divider' }],
  [
    '[confirmation]\nTidy up.\n\nThen report.\n\n- move\n- [x] notify',
    { kind: 'confirmation', text: 'Tidy up.\nThen report.', items: ['move', 'notify'] },
  ],
  [
    '[team-feedback]\n- **Legal:** See 3: terms',
    { kind: 'team-feedback', items: [{ name: 'Legal', text: 'See 3: terms' }] },
  ],
])('%j is one card', (reply, card) => {
  expect(cards(reply)).toEqual([card])
})

test('signs, leads and boxes pick the state of an item', () => {
  const reply =
    '[badges] #C# build, !down $b @c\nbare\n[findings]\nSUCCESS: a\nb\n[todos]\n[X] a\n- [ ] b'
  expect(cards(reply).map((card) => 'items' in card && card.items.map(Object.values))).toEqual([
    [
      ['info', 'C# build'],
      ['error', 'down'],
      ['secondary', 'b'],
      ['primary', 'c'],
      ['plain', 'bare'],
    ],
    [
      ['success', 'a'],
      ['info', 'b'],
    ],
    [
      [true, 'a'],
      [false, 'b'],
    ],
  ])
})

test('a chart reads numbers as people write them, and shows other lines as text', () => {
  const reply =
    '[viz] Sales: by hour\n\n09:00: 1,200\nb: 12%\nc: -$3.5\nd: −2 kg\ne: 1.5k\nf: 1,5\nat 9:30'
  const { card, unfit } = readCard(parseReply(reply)[0]!)
  expect(card).toMatchObject({
    title: 'Sales: by hour',
    items: [1200, 12, -3.5, -2, 1500].map((value) => ({ value })),
  })
  expect(unfit).toEqual(['f: 1,5', 'at 9:30'])
})

test.each([
  ['a link', '[file](https://example.com)', ['text']],
  ['an unknown name', '[note] hello\n[constructor]', ['text']],
  ['a marker inside a line', 'see [todos] below', ['text']],
  ['a marker in a fence', '````\n```\n[todos]\n````\n[divider]', ['text', 'divider']],
  ['prose after a blank line', '[todos]\n\n[ ] a\n\n[ ] b\n\nThat is all.', ['todos', 'text']],
  ['a late closing tag', '[badges] #a\n\n[/badges]\n[divider]\n[/divider]', ['badges', 'divider']],
  [
    'one-line cards',
    '[divider]\na\n[task-completed]\nb',
    ['divider', 'text', 'task-completed', 'text'],
  ],
  ['marker-like code', '[code]\n[error] = f("[/code]")\n[todos]\n[ ] a', ['code', 'todos']],
  ['prose after fenced code', '[code:md]\n```\n[/code]\n```\nDone.', ['code', 'text']],
  ['tildes in unfenced code', '[code]\nTitle\n~~~~~\n[/code]\nDone.', ['code', 'text']],
])('sections end where they should: %s', (_, reply, kinds) => {
  expect(parseReply(reply).map(({ kind }) => kind)).toEqual(kinds)
})

test('a preview has the words of a reply and none of its marks', () => {
  const reply =
    '[thinking] hm\n\n## **2 * 3** is [six](https://a.example)\n[viz]\na_b: 6\n[suggestions]\nMore'
  expect(plainText(reply)).toBe('2 * 3 is six\na_b: 6')
})

test('a preview on one line keeps the items of a list apart, without their bullets', () => {
  const reply = 'To buy:\n\n- tea\n  * green\n- milk\n\nWrap up.\n-3 outside\n[badges]\nCold'
  expect(plainLine(reply)).toBe('To buy: tea · green · milk · Wrap up. -3 outside · Cold')
})

test('the default system prompt teaches all sixteen cards in 1.6 kB', () => {
  expect(DEFAULT_SYSTEM_PROMPT.match(/^\[[a-z-]+/gm)).toHaveLength(16)
  expect(Buffer.byteLength(DEFAULT_SYSTEM_PROMPT)).toBeLessThanOrEqual(1600)
})

test.each([
  ['a: $1.2m\nb: $900k', [1.2e6, 9e5]],
  ['a: 2 GB\nb: 900 MB', [2e9, 9e8]],
  ['a: 1.5 km\nb: 900m', [1500, 900]],
  ['a: 500 B\nb: 2 KB\nc: 0', [500, 2000, 0]],
  ['a: 45m\nb: 2 hrs\nc: 1 hour', [2700, 7200, 3600]],
  ['a: 2 min\nb: 90 s', [120, 90]],
  ['a: 3 billion\nb: 5 Million', [3e9, 5e6]],
  ['Q1:120\nFirefox: **3%**\n**Edge:** 4', [120, 3, 4]],
])('the bars of %j are on one scale', (body, values) => {
  expect(cards(`[viz]\n${body}`)).toMatchObject([{ items: values.map((value) => ({ value })) }])
})

test("a confirmation's numbered steps are its plan, and only its bullets are tools", () => {
  expect(cards('[confirmation]\n1. Read it\n2. Move it\n- move_file')).toEqual([
    { kind: 'confirmation', text: '1. Read it\n2. Move it', items: ['move_file'] },
  ])
})
