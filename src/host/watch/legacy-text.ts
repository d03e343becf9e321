// How earlier releases read pages and feeds. It is compared with what they stored, so it must not
// follow the readers as they improve.

import { parseFeed } from 'feedsmith'
import { convert, type FormatCallback } from 'html-to-text'
import { parseHTML } from 'linkedom'
import { decodeBuffer } from 'encoding-sniffer'
import { oneLine } from '@core/util/text'

const NEVER_READ = ['script', 'style', 'noscript', 'template', 'svg', 'img', 'title']
const AROUND_THE_CONTENT = ['nav', 'footer', '[role=navigation]', '[hidden]']
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6']
const MAX_ITEMS = 50

export function legacyText(
  bytes: Uint8Array,
  contentType: string,
  { selector, linksFrom }: { selector?: string; linksFrom?: string },
): string {
  const text = decodeBuffer(Buffer.from(bytes), {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf-8',
  })
  if (selector) {
    const matches = [...parseHTML(text).document.querySelectorAll(selector)]
    return htmlText(matches.map((match) => `<div>${match.outerHTML}</div>`).join(''))
  }
  const start = text.slice(0, 1_000)
  if (/^\s*<(\?xml|rss|feed|rdf:)/.test(start) && /<(rss|feed|rdf:RDF)[\s>]/.test(start))
    return feedText(text)
  if (!contentType.includes('html') && !/^\s*<(!doctype )?html/i.test(start)) return text
  const title = htmlText(/<title>([^<]*)/i.exec(text)?.[1] ?? '')
  return `${title}\n\n${htmlText(text, AROUND_THE_CONTENT, linksFrom)}`.trim()
}

const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder)
  builder.addInline(' | ')
}

function htmlText(html: string, skip: string[] = [], linksFrom?: string): string {
  const pathRewrite = (href: string): string =>
    URL.canParse(href, linksFrom) && !href.startsWith('#') ? new URL(href, linksFrom).href : href
  const flat = html.replace(/(<t[dh](?: [^<>]*)?>)<p>/g, '$1').replace(/<\/p>(<\/t[dh]>)/g, '$1')
  const text = convert(flat, {
    wordwrap: false,
    limits: { maxDepth: 200, maxInputLength: Infinity },
    formatters: { cell },
    selectors: [
      ...[...NEVER_READ, ...skip].map((selector) => ({ selector, format: 'skip' })),
      ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
      {
        selector: 'a',
        options: { ignoreHref: !linksFrom, hideLinkHrefIfSameAsText: true, pathRewrite },
      },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      { selector: 'td', format: 'cell' },
      { selector: 'th', format: 'cell' },
    ],
  })
  return text.replace(/ \|$/gm, '').trim()
}

function feedText(xml: string): string {
  const { format, feed } = parseFeed(xml)
  if (format === 'json') return xml
  const items =
    format === 'atom'
      ? (feed.entries ?? []).map((entry) => [
          entry.title?.value,
          entry.published ?? entry.updated,
          entry.links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
          entry.summary?.value ?? entry.content?.value,
        ])
      : (feed.items ?? []).map((item) => [
          item.title,
          'pubDate' in item ? item.pubDate : item.dc?.dates?.[0],
          item.link,
          item.description ?? item.content?.encoded,
        ])
  const entries = items
    .slice(0, MAX_ITEMS)
    .map(([title = 'Untitled', date, link, summary = '']) =>
      [`## ${title}`, date, link, oneLine(htmlText(summary), 500)].filter(Boolean).join('\n'),
    )
  return ['# Feed', ...entries].join('\n\n')
}
