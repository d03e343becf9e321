import { decodeBuffer } from 'encoding-sniffer'
import { InputError } from '@core/util/errors'
import { htmlText } from '../attachments/html'
import { readText } from '../attachments/read'
import type { Download } from './download'
import { withinTimeLimit } from '../base/time-limit'

export interface Reading {
  /** Keeps only what this CSS selector matches. */
  selector?: string
  /** Gives each link's address after its text. */
  links: boolean
}

// Parsers take quadratic time over deeply nested tags.
const TIME_LIMIT_MS = 4_000
const AROUND_THE_CONTENT = ['nav', 'footer', '[role=navigation]', '[hidden]']

/** A page, a feed, JSON, a PDF or plain text, as text for a model or for comparing. */
export async function readable(
  { url, contentType, bytes }: Download,
  { selector, links }: Reading,
): Promise<string> {
  if (bytes.toString('latin1', 0, 5) === '%PDF-') return readText(url.href, bytes)
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf-8',
  })
  if (text.includes('\0')) throw new InputError(`That is not text (${contentType || 'no type'}).`)
  const bounded = (work: () => string): string =>
    withinTimeLimit('Reading the page', TIME_LIMIT_MS, work)
  if (selector) {
    const { parseHTML } = await import('linkedom')
    return bounded(() => selectedText(parseHTML(text).document, selector))
  }
  const start = text.slice(0, 1_000)
  if (/^\s*<(\?xml|rss|feed|rdf:)/.test(start) && /<(rss|feed|rdf:RDF)[\s>]/.test(start)) {
    const { feedText } = await import('./feed')
    return bounded(() => feedText(text))
  }
  const isPage = contentType.includes('html') || /^\s*<(!doctype )?html/i.test(start)
  return isPage ? bounded(() => pageText(text, links ? url : undefined)) : text
}

function pageText(html: string, linksFrom?: URL): string {
  const title = htmlText(/<title>([^<]*)/i.exec(html)?.[1] ?? '')
  return `${title}\n\n${htmlText(html, { linksFrom, skip: AROUND_THE_CONTENT })}`.trim()
}

function selectedText(page: Document, selector: string): string {
  let matches: Element[]
  try {
    matches = [...page.querySelectorAll(selector)]
  } catch {
    throw new InputError(`"${selector}" is not a CSS selector.`)
  }
  if (matches.length === 0) throw new InputError(`Nothing on the page matches "${selector}".`)
  return htmlText(matches.map((match) => `<div>${match.outerHTML}</div>`).join(''))
}
