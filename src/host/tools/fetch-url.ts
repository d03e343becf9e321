import { z } from 'zod'
import type { Grant } from '@core/schema'
import { InputError } from '@core/util/errors'
import { clip } from '@core/util/text'
import { faultOf } from '../base/web'
import type { Reading } from '../readers/collector'
import type { Download } from './download'
import { outputOf, PART_INPUT } from './read-file'
import { isPdf, type DocumentReader, type Wanted } from '../readers/read'
import type { HostContext } from '../base/context'
import { createJobPool } from '../base/job-pool'
import type * as Pages from '../readers/pages.jobs'
import { defineTool, type Tool } from './tool'

// Parsers take quadratic time over deeply nested tags.
const TIME_LIMIT_MS = 4_000
const MEMORY_MB = 500

interface Looking {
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
  reading: Looking,
) => Promise<string>

const ERROR_BODY_LENGTH = 2_000

export const fetchUrl = (documents: DocumentReader): Tool =>
  defineTool({
    name: 'fetch_url',
    description: 'Get a web page, feed, JSON or document as text.',
    effect: 'fetch',
    input: { url: z.string(), ...PART_INPUT },
    async run({ url: address, ...wanted }, { grants }, signal) {
      const { download, ResponseError } = await import('./download')
      const read = ({ url, contentType: type, bytes }: Download, part: Wanted): Promise<Reading> =>
        documents.download(url, { type, bytes }, part, signal)
      try {
        return outputOf(
          await read(await download(address, grants, signal), wanted),
          'The page has no text.',
        )
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error
        // The body says why, as with an expired key. It is never the document that the address names.
        const { response } = error
        const body = await read({ ...response, url: new URL('/', response.url) }, {}).catch(
          () => undefined,
        )
        const said = body?.text.trim() ? `\n${clip(body.text.trim(), ERROR_BODY_LENGTH)}` : ''
        return { status: 'error', fault: faultOf(error), text: `Error: ${error.message}${said}` }
      }
    },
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
      return (
        await pool.run(
          'readFetched',
          [{ name: url.host, bytes, type: contentType }, url.href, {}],
          job,
        )
      ).text
    const isPage = contentType.includes('html') || /^\s*<(!doctype )?html/i.test(start)
    return isPage ? pool.run('pageText', [text, links ? url.href : undefined], job) : text
  }
}
