import { parseFeed } from 'feedsmith'
import { oneLine } from '@core/util/text'
import { htmlText } from '../attachments/html'

const MAX_ITEMS = 50
const MAX_SUMMARY_LENGTH = 500

type Item = Partial<Record<'title' | 'date' | 'link' | 'summary', string>>

/** An RSS or Atom feed as a list. The feed's own date is left out, so a watch sees only news. */
export function feedText(xml: string): string {
  const { title, items } = outline(xml)
  const entries = items.slice(0, MAX_ITEMS).map((item) => {
    const summary = oneLine(htmlText(item.summary ?? ''), MAX_SUMMARY_LENGTH)
    return [`## ${item.title ?? 'Untitled'}`, item.date, item.link, summary]
      .filter(Boolean)
      .join('\n')
  })
  const rest = items.length > MAX_ITEMS ? [`[Only the first ${MAX_ITEMS} items are shown.]`] : []
  return [`# ${title ?? 'Feed'}`, ...entries, ...rest].join('\n\n')
}

function outline(xml: string): { title?: string; items: Item[] } {
  const { format, feed } = parseFeed(xml)
  if (format === 'json') throw new Error('A JSON feed is read as JSON.')
  if (format === 'atom') {
    const items = (feed.entries ?? []).map((entry) => ({
      title: entry.title?.value,
      date: entry.published ?? entry.updated,
      link: entry.links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
      summary: entry.summary?.value ?? entry.content?.value,
    }))
    return { title: feed.title?.value, items }
  }
  const items = (feed.items ?? []).map((item) => ({
    title: item.title,
    date: 'pubDate' in item ? item.pubDate : item.dc?.dates?.[0],
    link: item.link,
    summary: item.description ?? item.content?.encoded,
  }))
  return { title: feed.title, items }
}
