import { expect, test } from 'vitest'
import { readFeed } from '@host/readers/feed'
import { pageText, selectedText } from '@host/readers/page'
import { lines, paragraphs, sample, startReading } from './support'

const ADDRESS = 'https://shop.example/a/b?c=1'

test('a fetched page keeps its prices, its streamed parts and its encoding', async () => {
  const { fetch, read } = await startReading()
  expect((await fetch('price.html')).text).toBe(
    paragraphs(
      'Shop',
      'Lamp: $24^99',
      'Limit: 10^6 cells',
      'Workshop on [struck out: Monday] Thursday',
    ),
  )
  expect((await fetch('streamed.html')).text).toBe('Shop\n\nKettle\n\nSold out')
  expect(await selectedText(sample('streamed.html').toString(), 'main p')).toBe('Sold out')
  expect((await fetch('late-charset.html')).text).toBe('Новости\n\nМост закрыт до пятницы')
  expect((await read('late-charset.html')).text).toContain('<p>Мост закрыт до пятницы</p>')
  expect((await fetch('one-line.json', undefined, { type: 'text/html' })).text).toBe(
    `${sample('one-line.json')}`,
  )
})

test('what a fetch cannot give is named: an encoding, a script, or the reason for a refusal', async () => {
  const { fetch } = await startReading()
  const csv = Buffer.from('Köln,5', 'latin1')
  expect((await fetch('a.csv', csv, { type: 'text/csv; charset=windows-1252' })).text).toBe(
    'Köln,5',
  )
  expect((await fetch('a.csv', csv, { type: 'text/csv' })).text).toMatch(
    /^Error: .*a.csv is not UTF-8 text/,
  )
  expect(await fetch('a', Buffer.concat([Buffer.from('<html>'), csv]))).toMatchObject({
    text: expect.stringMatching(/^\[.* is not UTF-8 text.*\]\nK\uFFFDln,5$/),
    notes: [expect.stringContaining('is not UTF-8 text')],
  })
  expect(
    await fetch(
      'app',
      '<html><title>Shop</title><div id="root"></div><script src="a.js"></script>',
    ),
  ).toMatchObject({
    text: expect.stringContaining('drawn by scripts'),
    notes: [expect.stringContaining('drawn by scripts')],
  })
  expect(await fetch('a.pdf', '{"error":"The token expired."}', { status: 401 })).toMatchObject({
    status: 'error',
    text: expect.stringContaining('status 401.\n{"error":"The token expired."}'),
  })
  expect(await fetch('a', 'Later', { status: 503 })).toMatchObject({
    status: 'error',
    fault: 'busy',
  })
})

test('a long page can be read on, or searched', async () => {
  const { fetch } = await startReading()
  const rows = Array.from({ length: 6_000 }, (_, n) => `<tr><td>Garden chair ${n}<td>${n * 2}`)
  const page = `<html><table><tr><th>Item<th>Price${rows.join('')}</table>`
  const offset = /Read on with offset (\d+)/.exec((await fetch('a', page)).text)![1]
  expect((await fetch('a', page, { offset })).text).toMatch(
    /^Garden chair \d+ \| [^]*chair 5999 \| 11998$/,
  )
  expect((await fetch('a', page, { find: 'chair 5000' })).text).toMatch(
    /^\[It begins\]\nItem \| Price\n[^]*\nGarden chair 5000 \| 10000\n/,
  )
})

test.each([
  [
    'merged cells',
    '<table><caption>Trains</caption><tr><th colspan=2>Route<th>Time<tr><td rowspan=2>North<td>A<td>9<tr><td>B<td>10</table>',
    'Trains\nRoute |  | Time\nNorth | A | 9\nNorth (merged) | B | 10',
  ],
  [
    'blocks in cells',
    '<table><tr><td></td><td><div>a</div><p class=x>b|c</p><td><ul><li>d</ul></table>',
    '"" | a <br> b\\|c | * d',
  ],
  [
    'a table by its roles',
    '<div role=table><div role=row><div role=cell>a</div><div role=cell></div><div role=cell>b</div></div></div>',
    'a |  | b',
  ],
  [
    'a table inside a layout',
    '<table><tr><td>Menu<td><p>Hours</p><table><tr><td>Monday<td>9 to 17<tr><td>Friday<td>9 to 12</table></table>',
    'Menu\n\nHours\n\nMonday | 9 to 17\nFriday | 9 to 12',
  ],
  [
    'prices set by style',
    '<span style="text-decoration: line-through">$30</span> <span>$24</span><span class="price-cents">99</span>',
    '[struck out: $30] $24^99',
  ],
  [
    'raised text that is no power',
    '1<sup>st</sup>, $5<sup>.99</sup>, 2<sup>n+1</sup>, H<sub>2</sub>O',
    '1st, $5.99, 2^(n+1), H_2O',
  ],
  [
    'classes that only look like an old price',
    '<span class="gold-price hover:line-through">9</span> <span class="old-price">8</span>',
    '9 [struck out: 8]',
  ],
  ['hidden text', '<p>In stock</p><p hidden>Sold out</p>', 'In stock\n\n[Hidden: Sold out]'],
  [
    'controls and pictures',
    '<img alt="Sold out"> <input type=checkbox checked>Gift <select><option disabled>S<option selected>M</select>',
    '[Image: Sold out] [x] Gift [Choice: S (disabled), M (selected)]',
  ],
  [
    'a formula',
    '<math><mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>x</mi><mn>3</mn></msup></math>',
    '(1)/(2)x^3',
  ],
  [
    'links',
    '<a href=" ../d?e=1&amp;f=2 ">A</a> <a href="//cdn.example/g">B</a> <a href="?p=2">C</a> <a href="javascript:go()">D</a>',
    'A [https://shop.example/d?e=1&f=2] B [https://cdn.example/g] C [https://shop.example/a/b?p=2] D',
  ],
  [
    'links under a base',
    '<head><base href="/docs/"></head><a href="x">X</a>',
    'X [https://shop.example/docs/x]',
  ],
  [
    'what surrounds the content',
    '<nav><a href="/2">Next</a></nav><article>Text<footer>By Ann</footer></article><iframe src="/map"></iframe>',
    'Text\nBy Ann\n[Embedded page, not read: https://shop.example/map]\n\n[Navigation and footer]\nNext [https://shop.example/2]',
  ],
])('a page keeps the meaning of %s', async (_, html, text) => {
  expect(await pageText(html, ADDRESS)).toBe(text)
})

test('a fetched feed has every item, newest first, with addresses that open', async () => {
  const { fetch } = await startReading()
  expect((await fetch('guid-only.xml')).text).toContain(
    '## Pool reopens\nhttps://town.example/n/pool',
  )
  expect((await fetch('relative-links.xml')).text).toContain(
    '\nhttps://blog.example/posts/2026/bread',
  )
  const item = '<item><title>Newest</title><pubDate>Fri, 01 Jan 2027 09:00:00 GMT</pubDate></item>'
  const source = `${sample('oldest-first.xml')}`.replace('</channel>', `${item}$&`)
  const { text } = await fetch('feed', source, { type: 'text/html' })
  expect(text).toMatch(/^# Town notices\n\n## Newest\n/)
  expect(text.match(/^## /gm)).toHaveLength(source.match(/<item>/g)!.length)
  expect((await fetch('feed', source.slice(0, 2_000))).text).toContain('The feed is incomplete')
})

const DATE = '2027-01-04T09:00:00Z'
const RSS = `<rss version="2.0"><channel><title>News</title><item><title>Tea &amp; cake</title><link>/tea</link><guid isPermaLink="false">7</guid>
<pubDate>${DATE}</pubDate><description>&lt;p&gt;Now &lt;b&gt;5 €&lt;/b&gt;&lt;/p&gt;</description></item></channel></rss>`

test.each([
  ['RSS', RSS],
  [
    'RSS with a preamble and Windows line ends',
    lines('\uFEFF', '<?xml version="1.0"?>', '<!-- <html> -->', RSS).replaceAll('\n', '\r\n'),
  ],
  [
    'RSS with other vocabularies',
    `<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:a10="http://www.w3.org/2005/Atom">
    <channel><title>News</title><item><dc:title><![CDATA[Tea & cake]]></dc:title><a10:link href="/tea"/><guid>7</guid><dc:date>${DATE}</dc:date>
    <description>Now</description><content:encoded><![CDATA[<p>Now 5 €</p>]]></content:encoded></item></channel></rss>`,
  ],
  [
    'RDF',
    `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
    <channel><title>News</title></channel><item rdf:about="7"><title>Tea &amp; cake</title><link>/tea</link><dc:date>${DATE}</dc:date><description>Now 5 €</description></item></rdf:RDF>`,
  ],
  [
    'Atom with a prefix',
    `<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:title>News</a:title><a:entry><a:id>7</a:id><a:title type="html">Tea &amp;amp; cake</a:title>
    <a:link rel="replies" href="/c"/><a:link href="/tea"/><a:updated>${DATE}</a:updated><a:content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">Now <b>5 €</b></div></a:content></a:entry></a:feed>`,
  ],
  [
    'JSON Feed',
    JSON.stringify({
      version: 'https://jsonfeed.org/version/1.1',
      title: 'News',
      items: [
        {
          id: '7',
          title: 'Tea & cake',
          url: '/tea',
          date_published: DATE,
          content_html: 'Now <b>5 €</b>',
        },
      ],
    }),
  ],
])('%s gives the same item', (_, source) => {
  expect(readFeed(source, ADDRESS)).toEqual({
    title: 'News',
    items: [
      {
        id: '7',
        title: 'Tea & cake',
        link: 'https://shop.example/tea',
        date: DATE,
        text: 'Now 5 €',
      },
    ],
  })
})

test('items keep their ids in any order, also when they share a link or have none', () => {
  const items = [
    '<title>A</title><link>/</link>',
    '<title>B</title><link>/</link>',
    '<title>C</title>',
  ]
  const idsOf = (all: string[]) =>
    readFeed(
      `<rss version="2.0"><channel>${all.map((each) => `<item>${each}</item>`).join('')}</channel></rss>`,
      ADDRESS,
    ).items.map(({ id }) => id)
  expect(new Set(idsOf(items)).size).toBe(3)
  expect(idsOf(items.toReversed()).reverse()).toEqual(idsOf(items))
})

test('neighbours stay apart, a disabled button says so, and a page says where it leads', async () => {
  const { fetch } = await startReading()
  const text = async (body: string, type = 'text/html') => (await fetch('a', body, { type })).text
  expect(await text('<div class="flex gap-2"><span>Qty 2</span><span>19.99</span></div>')).toBe(
    'Qty 2 19.99',
  )
  expect(await text('<p style="display:flex"><b>$</b><b>24</b><span class="cents">99</span>')).toBe(
    '$24^99',
  )
  expect(await text('<p><button disabled>Buy</button><button>Save</button>')).toBe(
    'Buy (disabled) Save',
  )
  expect(await text('<meta http-equiv="refresh" content="0; URL=/new">')).toMatch(
    /^\[The page leads on to http:.*\/new\]$/,
  )
  expect(await text('<frameset><frame src="/menu"></frameset>')).toMatch(/not read: http:.*\/menu/)
  const item = '<item><title>A</title><description>If x&lt;y, sell.</description></item>'
  expect(
    await text(`<rss version="2.0"><channel><title>F</title>${item}</channel></rss>`, 'text/xml'),
  ).toContain('If x<y, sell.')
})

test('a search of a short page gives the whole page, even with no match', async () => {
  const { fetch } = await startReading()
  const page = '<p>Website: up</p><p>Payments: down</p>'
  expect((await fetch('a', page, { find: 'outage', type: 'text/html' })).text).toBe(
    'Website: up\n\nPayments: down',
  )
})
