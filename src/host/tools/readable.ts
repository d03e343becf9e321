import { decodeBuffer } from 'encoding-sniffer'
import { InputError } from '@core/errors'
import { htmlText } from '../attachments/html'
import { readText } from '../attachments/read'
import type { Download } from './download'

export interface Reading {
  /** Keeps only what this CSS selector matches. */
  selector?: string
  /** Gives each link's address after its text. */
  links: boolean
}

const AROUND_THE_CONTENT = ['nav', 'footer', '[role=navigation]', '[hidden]']

/** A page, a feed, JSON, a PDF or plain text, as text for a model or for comparing. */
export async function readable(
  { url, contentType, bytes }: Download,
  reading: Reading,
): Promise<string> {
  if (bytes.toString('latin1', 0, 5) === '%PDF-') return readText(url.href, bytes)
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf-8',
  })
  if (text.includes('\0')) throw new InputError(`That is not text (${contentType || 'no type'}).`)
  if (reading.selector) return htmlText(await select(text, reading.selector))
  const start = text.slice(0, 1_000)
  if (/^\s*<(\?xml|rss|feed|rdf:)/.test(start) && /<(rss|feed|rdf:RDF)[\s>]/.test(start)) {
    const { feedText } = await import('./feed')
    return feedText(text)
  }
  if (contentType.includes('html') || /^\s*<(!doctype )?html/i.test(start)) {
    const title = htmlText(/<title>([^<]*)/i.exec(text)?.[1] ?? '')
    const linksFrom = reading.links ? url : undefined
    return `${title}\n\n${htmlText(text, { linksFrom, skip: AROUND_THE_CONTENT })}`.trim()
  }
  return text
}

async function select(html: string, selector: string): Promise<string> {
  const { parseHTML } = await import('linkedom')
  let matches: Element[]
  try {
    matches = [...parseHTML(html).document.querySelectorAll(selector)]
  } catch {
    throw new InputError(`"${selector}" is not a CSS selector.`)
  }
  if (matches.length === 0) throw new InputError(`Nothing on the page matches "${selector}".`)
  return matches.map((match) => `<div>${match.outerHTML}</div>`).join('')
}
