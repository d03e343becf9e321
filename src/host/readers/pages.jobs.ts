import { InputError } from '@core/util/errors'
import type { Feed } from './feed'
import { htmlText } from './html'

const AROUND_THE_CONTENT = ['nav', 'footer', '[role=navigation]', '[hidden]']

export function pageText(html: string, linksFrom?: string): string {
  const title = htmlText(/<title>([^<]*)/i.exec(html)?.[1] ?? '')
  const base = linksFrom === undefined ? undefined : new URL(linksFrom)
  return `${title}\n\n${htmlText(html, { linksFrom: base, skip: AROUND_THE_CONTENT })}`.trim()
}

export async function selectedText(html: string, selector: string): Promise<string> {
  const { document } = (await import('linkedom')).parseHTML(html)
  let matches: Element[]
  try {
    matches = [...document.querySelectorAll(selector)]
  } catch {
    throw new InputError(`"${selector}" is not a CSS selector.`)
  }
  if (matches.length === 0) throw new InputError(`Nothing on the page matches "${selector}".`)
  return htmlText(matches.map((match) => `<div>${match.outerHTML}</div>`).join(''))
}

export async function feedText(source: string, address?: string): Promise<string> {
  const { feedText, readFeed } = await import('./feed')
  return feedText(readFeed(source, address))
}

/** Every item of an RSS, RDF, Atom or JSON feed, or null for anything else. */
export async function feedItems(source: string, address?: string): Promise<Feed | null> {
  const { isFeed, readFeed } = await import('./feed')
  return isFeed(source) ? readFeed(source, address) : null
}
