import { createHash } from 'node:crypto'
import { parseFeed } from 'feedsmith'
import { InputError, messageOf } from '@core/util/errors'
import { clip } from '@core/util/text'
import { htmlText, NO_BASE } from './html'

export interface FeedItem {
  /** Unique in its feed, and the same from one reading to the next. */
  id: string
  title: string
  link?: string
  /** As the feed wrote it. */
  date?: string
  text: string
}

export interface Feed {
  title: string
  /** All of them: newest first if every one has a date, and otherwise in the feed's order. */
  items: FeedItem[]
}

type Parsed = ReturnType<typeof parseFeed<string>>
type FeedOf<Format extends Parsed['format']> = Extract<Parsed, { format: Format }>['feed']
type AtomEntry = NonNullable<FeedOf<'atom'>['entries']>[number]
type RssItem = NonNullable<FeedOf<'rss'>['items']>[number] & { rdf?: { about?: string } }
type JsonItem = NonNullable<FeedOf<'json'>['items']>[number]
type Fields = Partial<FeedItem>
type Optional = string | undefined

const MAX_SUMMARY_LENGTH = 600
const XML_ROOT = /<(?![?!])(?:[\w-]+:)?([\w-]+)/

/** Whether this is RSS, RDF, Atom or a JSON Feed. */
export function isFeed(source: string): boolean {
  const start = source.slice(0, 10_000).trimStart()
  if (start.startsWith('{')) return /"version"\s*:\s*"[^"]*jsonfeed\.org/.test(source)
  if (!start.startsWith('<')) return false
  const root = XML_ROOT.exec(start.replace(/<!--.*?-->/gs, ''))?.[1]?.toLowerCase()
  return root === 'rss' || root === 'feed' || (root === 'rdf' && /[<:]channel[\s>]/.test(start))
}

/** `address` is where the feed came from, which relative links start at. */
export function readFeed(source: string, address?: string): Feed {
  const { title, items } = outline(parse(source), address)
  const keyOf = ({ id, link, title, date, text }: Fields): string =>
    id ?? link ?? checksum(`${title ?? text}\n${date}`)
  const uses = new Map<string, number>()
  for (const key of items.map(keyOf)) uses.set(key, (uses.get(key) ?? 0) + 1)
  const unique = new Map<string, FeedItem>()
  for (const item of items) {
    const { title, link, date, text = '' } = item
    const key = keyOf(item)
    // Some feeds give every item the same link, or even the same id.
    const id = uses.get(key) === 1 ? key : `${key} ${checksum([title, date, text].join('\n'))}`
    unique.set(id, { id, title: title || 'Untitled', link, date, text })
  }
  return { title: title || 'Feed', items: newestFirst([...unique.values()]) }
}

/** Whole articles would leave no room for the other items. */
function itemText({ title, date, link, text }: FeedItem): string {
  const isLong = link && text.length > MAX_SUMMARY_LENGTH
  const summary = isLong ? `${clip(text, MAX_SUMMARY_LENGTH)} [The rest is at its link.]` : text
  return [`## ${title}`, date, link, summary.replace(/\n+/g, '\n')].filter(Boolean).join('\n')
}

/** The feed's own date is left out, since it changes when nothing else does. */
export const feedText = ({ title, items }: Feed): string =>
  [`# ${title}`, ...(items.length > 0 ? items.map(itemText) : ['The feed has no items.'])].join(
    '\n\n',
  )

function parse(source: string): Parsed {
  // The parser takes a download that broke off for a shorter feed.
  if (source.trimStart().startsWith('<') && !/<\/([\w-]+:)?(rss|feed|rdf)\s*>/i.test(source))
    throw new InputError('The feed is incomplete: it ends before its closing tag.')
  try {
    return parseFeed(source)
  } catch (error) {
    throw new InputError(`The feed is not readable: ${messageOf(error)}`)
  }
}

function outline({ format, feed }: Parsed, address: Optional): { title?: string; items: Fields[] } {
  if (format === 'json')
    return { title: feed.title, items: (feed.items ?? []).map((item) => fromJson(item, address)) }
  if (format === 'atom') {
    const self = feed.links?.find(({ rel }) => rel === 'self')?.href
    const base = resolve(feed.xml?.base, address ?? self) ?? address ?? self
    const items = (feed.entries ?? []).map((entry) => fromAtom(entry, base))
    return { title: atomText(feed.title, base), items }
  }
  const base = resolve(feed.xml?.base, address) ?? address ?? feed.link
  return { title: feed.title, items: (feed.items ?? []).map((item) => fromRss(item, base)) }
}

function fromAtom(entry: AtomEntry, feedBase: Optional): Fields {
  const base = resolve(entry.xml?.base, feedBase) ?? feedBase
  const { links = [], id } = entry
  const link = links.find(({ rel = 'alternate' }) => rel === 'alternate') ?? links[0]
  return {
    id,
    title: atomText(entry.title, base),
    link: resolve(link?.href ?? entry.content?.src, base) ?? webAddress(id),
    date: entry.published ?? entry.updated ?? entry.dc?.dates?.[0],
    text: fullest(atomText(entry.summary, base), atomText(entry.content, base), mediaText(entry)),
  }
}

function fromRss(item: RssItem, feedBase: Optional): Fields {
  const base = resolve(item.xml?.base, feedBase) ?? feedBase
  const atom = item.atom && fromAtom(item.atom, base)
  const { guid, dc, itunes } = item
  const permalink = guid?.isPermaLink === false ? undefined : webAddress(guid?.value)
  const link =
    resolve(item.link, base) ?? permalink ?? atom?.link ?? resolve(item.enclosures?.[0]?.url, base)
  const bodies = [item.description, item.content?.encoded, dc?.descriptions?.[0], itunes?.summary]
  return {
    id: guid?.value ?? item.rdf?.about ?? atom?.id,
    title:
      item.title ?? dc?.titles?.[0] ?? itunes?.title ?? item.media?.title?.value ?? atom?.title,
    link,
    date: item.pubDate ?? dc?.dates?.[0] ?? atom?.date,
    text: fullest(
      ...bodies.map((body) => markupText(body, link ?? base)),
      atom?.text,
      mediaText(item),
    ),
  }
}

function fromJson(item: JsonItem, base: Optional): Fields {
  const link = resolve(item.url ?? item.external_url, base) ?? webAddress(item.id)
  return {
    id: item.id,
    title: item.title,
    link,
    date: item.date_published ?? item.date_modified,
    text: fullest(item.summary, item.content_text, markupText(item.content_html, link ?? base)),
  }
}

const atomText = (text: { value?: string; type?: string } | undefined, base: Optional): Optional =>
  text?.type?.includes('html') ? markupText(text.value, base) : text?.value

const mediaText = ({ media }: Pick<AtomEntry, 'media'>): Optional =>
  (media?.description ?? media?.groups?.[0]?.description)?.value

function markupText(html: Optional, base: Optional): Optional {
  if (!html || !/[<&]/.test(html)) return html
  // Many feeds hold plain text, where "x<y" would open a tag that swallows the rest.
  const escaped = html.includes('>') ? html : html.replaceAll('<', '&lt;')
  return htmlText(escaped, { linksFrom: URL.parse(base ?? '') ?? NO_BASE })
}

/** A feed may have a teaser and the whole text, under any of several names. */
const fullest = (...texts: Optional[]): string =>
  texts.reduce<string>((best, text = '') => (text.length > best.length ? text : best), '')

const resolve = (link: Optional, base: Optional): Optional =>
  link && (URL.parse(link, base)?.href ?? URL.parse(link)?.href ?? link)

const webAddress = (id: Optional): Optional => (id && /^https?:\/\//i.test(id) ? id : undefined)

const checksum = (text: string): string =>
  createHash('sha256').update(text).digest('hex').slice(0, 16)

function newestFirst(items: FeedItem[]): FeedItem[] {
  const dated = items.map((item) => ({ item, at: Date.parse(item.date ?? '') }))
  if (dated.some(({ at }) => Number.isNaN(at))) return items
  return dated.sort((a, b) => b.at - a.at).map(({ item }) => item)
}
