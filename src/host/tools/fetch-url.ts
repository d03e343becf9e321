import { z } from 'zod'
import type { Grant } from '@core/schema'
import { InputError } from '@core/util/errors'
import { isPdf, type DocumentReader } from '../readers/read'
import type { HostContext } from '../base/context'
import { createJobPool } from '../base/job-pool'
import type * as Pages from '../readers/pages.jobs'
import { defineTool, type Tool } from './tool'

// Parsers take quadratic time over deeply nested tags.
const TIME_LIMIT_MS = 4_000
const MEMORY_MB = 500

interface Reading {
  /** Keeps only what this CSS selector matches. */
  selector?: string
  /** Gives each link's address after its text. */
  links: boolean
}

/** A page, a feed, JSON, a PDF or plain text, as text for a model or for comparing. */
export type ReadUrl = (
  url: string,
  grants: Grant[],
  signal: AbortSignal,
  reading: Reading,
) => Promise<string>

export const fetchUrl = (readUrl: ReadUrl): Tool =>
  defineTool({
    name: 'fetch_url',
    description: 'Get a web page as text, or JSON, RSS or Atom.',
    effect: 'fetch',
    input: { url: z.string() },
    run: async ({ url }, { grants }, signal) =>
      (await readUrl(url, grants, signal, { links: true })) || 'The page has no text.',
  })

export function createUrlReader(context: HostContext, documents: DocumentReader): ReadUrl {
  // A pool of their own, so that a watch on a page does not wait for a long PDF.
  const pool = createJobPool<typeof Pages>(context, {
    module: 'pages',
    processes: 2,
    memoryMb: MEMORY_MB,
  })
  context.onClose(pool.close)

  return async (address, grants, signal, { selector, links }) => {
    const [{ download }, { decodeBuffer }] = await Promise.all([
      import('./download'),
      import('encoding-sniffer'),
    ])
    const { url, contentType, bytes } = await download(address, grants, signal)
    if (isPdf(bytes)) return documents.text(url.href, bytes, signal)
    const text = decodeBuffer(bytes, {
      transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
      defaultEncoding: 'utf-8',
    })
    if (text.includes('\0')) throw new InputError(`That is not text (${contentType || 'no type'}).`)
    const job = { what: 'Reading the page', timeLimitMs: TIME_LIMIT_MS, signal }
    if (selector) return pool.run('selectedText', [text, selector], job)
    const start = text.slice(0, 1_000)
    if (/^\s*<(\?xml|rss|feed|rdf:)/.test(start) && /<(rss|feed|rdf:RDF)[\s>]/.test(start))
      return pool.run('feedText', [text, url.href], job)
    const isPage = contentType.includes('html') || /^\s*<(!doctype )?html/i.test(start)
    return isPage ? pool.run('pageText', [text, links ? url.href : undefined], job) : text
  }
}
