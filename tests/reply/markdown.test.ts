import { readFileSync } from 'node:fs'
import { markdownOf } from '@core/reply/transcript'
import { createMarkdownReader, renderInline } from '@renderer/cards/markdown'
import fc from 'fast-check'
import { expect, test } from 'vitest'

const PIECES = [
  'word',
  '\n',
  '\n\n',
  '\r\n',
  '- ',
  '1. ',
  '2. ',
  '  ',
  '> ',
  '# ',
  '```',
  '---',
  '**',
  '| a | b |\n',
  '|-|-|\n',
  '[a]',
  '$$',
  '\\[',
  '\\]',
  '[a]: https://a.example\n',
]

test('Markdown drawn as it streams ends the same as Markdown drawn at once', () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...PIECES), { size: 'medium' }),
    (pieces) => {
      const text = pieces.join('')
      const read = createMarkdownReader()
      for (let length = 1; length < text.length; length++) read(text.slice(0, length))
      expect(read(text)).toEqual(createMarkdownReader()(text))
    },
  )
  fc.assert(property, { numRuns: 100 })
})

test.each(['- ', '1. '])(
  'a long list of "%s" items settles as it streams, and counts on',
  (mark) => {
    const items = Array.from(
      { length: 160 },
      (_, n) => `${mark}item ${n}\n${n === 120 ? '\n' : ''}`,
    )
    const text = `Before\n\n${items.join('')}\nAfter\n\n1. new`
    const read = createMarkdownReader()
    const lengths = Array.from({ length: Math.floor(text.length / 7) }, (_, n) => n * 7)
    const drawn = lengths.map((length) => read(text.slice(0, length)))
    const blocks = read(text)
    expect(blocks).toEqual(createMarkdownReader()(text))
    expect(blocks[1]).toBe(drawn[Math.floor(text.indexOf('item 110') / 7)]![1])

    const html = blocks.map((block) => ('html' in block ? block.html : '')).join('')
    expect(html.match(/item \d+/g)).toEqual(text.match(/item \d+/g))
    expect(html.match(/(?<=start=")\d+/g)).toEqual(mark === '- ' ? null : ['51', '101', '151'])
  },
)

test.each([
  '[a](javascript:alert(1))',
  '[a](/api)',
  '[a](file:///a)',
  '<a href="https:a">',
  'notes.md',
])('%s is no link', (text) => expect(renderInline(text)).not.toContain('<a'))

test('an image is only a link, and its text cannot leave it', () => {
  expect(renderInline('![<b>"](https://a.example/"x)')).toMatch(
    /^<a href="https:[^>]*>&lt;b&gt;&quot;<\/a>$/,
  )
})

test('a copied reply is ordinary Markdown', () => {
  expect(markdownOf('Hi\n[todos]\n[x] a\n[code:md]\na ``` b\n[divider]')).toBe(
    'Hi\n\n- [x] a\n\n````md\na ``` b\n````\n\n---',
  )
})

test("a copied checklist has the user's ticks", () => {
  const cardState = { 1: [false, true] }
  expect(markdownOf('Hi\n[todos]\n[x] a\n[ ] b', { cardState })).toBe('Hi\n\n- [ ] a\n- [x] b')
})

test('maths keeps its marks for the typesetter, and stays text', () => {
  const blocks = createMarkdownReader()(readFileSync('tests/readers/samples/maths.md', 'utf8'))
  expect(blocks).toMatchObject([
    { html: expect.stringContaining('<zod-maths>a*b*c</zod-maths>') },
    { html: expect.stringMatching(/^<zod-maths display.*>y\n=\n\\begin.*1 &amp; 2 \\\\ 3/) },
  ])
  expect(renderInline('So \\[a*b*c\\].')).toBe('So <zod-maths>a*b*c</zod-maths>.')
  expect(renderInline('So $x<y$ and $n$.')).toBe(
    'So <zod-maths>x&lt;y</zod-maths> and <zod-maths>n</zod-maths>.',
  )
})

test.each([
  '$5 and $10',
  '$5-$10',
  'from $5 ($4 net)',
  'US$5 or US$6',
  '5$ or 6$',
  '$HOME/$USER',
  '$HOME/${DIR}',
  'It costs $5, so run `$(ls)`',
  '$5/month or US$ 50',
  'See \\[1\\].',
  '`$a$`',
])('%s is not maths', (text) => expect(renderInline(text)).not.toContain('zod-maths'))
