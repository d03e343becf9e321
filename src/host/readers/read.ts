import type { Attachment } from '@core/schema'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from '../base/context'
import { createJobPool, type JobOptions } from '../base/job-pool'
import type { Reading, ReadOptions } from './collector'
import type * as Documents from './documents.jobs'
import { excerpt, type Part } from './excerpt'
import { formatOf, type Source } from './formats'
import type * as Pages from './pages.jobs'

const DOCUMENT_LIMIT_MS = 60_000
// Parsers take quadratic time over deeply nested tags.
const PAGE_LIMIT_MS = 4_000
/** Decoding this much takes a few milliseconds, which is less than starting a process. */
const SMALL_TEXT_BYTES = 1_000_000
const IMAGES_IN_A_RESULT = 8
const IMAGES_IN_AN_ATTACHMENT = 20

/** What a tool's caller may ask for. */
export type Wanted = Part & Pick<ReadOptions, 'days' | 'timeZone'>

export interface DocumentReader {
  /** The whole of a file, for a message. */
  attachment(name: string, bytes: Buffer, signal: AbortSignal): Promise<Attachment>
  /** As much of a file as fits in a tool's result. */
  file(source: Source, wanted: Wanted, signal: AbortSignal): Promise<Reading>
  /** The same for a download, which may also be a page or a feed. */
  download(
    url: URL,
    source: Omit<Source, 'name'>,
    wanted: Wanted,
    signal: AbortSignal,
  ): Promise<Reading>
  /** Checks the images in a tool's result. One that cannot be shown becomes a note, and no error. */
  pictures(sources: Source[], signal: AbortSignal): Promise<Reading>
  /** For comparing: all the text, the same on any day, with marks for the pictures. */
  text(source: Source, timeZone: string | undefined, signal: AbortSignal): Promise<Reading>
}

export function createDocumentReader(context: HostContext): DocumentReader {
  const documents = createJobPool<typeof Documents>(context, {
    module: 'documents',
    processes: 2,
    memoryMb: 800,
  })
  // A pool of their own, so that a page does not wait for a long PDF.
  const pages = createJobPool<typeof Pages>(context, {
    module: 'pages',
    processes: 2,
    memoryMb: 500,
  })
  context.onClose(documents.close)
  context.onClose(pages.close)
  const job = (name: string, signal: AbortSignal): JobOptions => ({
    what: `Reading ${name}`,
    timeLimitMs: DOCUMENT_LIMIT_MS,
    signal,
  })

  async function picture(name: string, bytes: Uint8Array, signal: AbortSignal): Promise<Reading> {
    const { dataUrl, changes } = await documents.run('image', [name, bytes], job(name, signal))
    const notes = changes.map((change) => `${name} ${change}.`)
    return { text: [`[Image: ${name}]`, ...notes].join('\n'), images: [{ name, dataUrl }], notes }
  }

  async function read(source: Source, options: ReadOptions, signal: AbortSignal): Promise<Reading> {
    const { name, bytes } = source
    const format = formatOf(source)
    if (format === 'image') {
      if (options.maxImages === 0)
        throw new InputError(`${name} is an image, which has no text to read.`)
      return picture(name, bytes, signal)
    }
    if (format !== 'text' || bytes.length > SMALL_TEXT_BYTES)
      return documents.run('read', [source, options], job(name, signal))
    const whole = (await import('./text')).decodeText(bytes, name)
    if (!options.part) return { text: whole, images: [], notes: [] }
    const { text, note } = excerpt(name, whole, options.part)
    return { text, images: [], notes: note ? [note] : [] }
  }

  const file: DocumentReader['file'] = (source, { offset, find, ...calendar }, signal) =>
    read(source, { maxImages: IMAGES_IN_A_RESULT, part: { offset, find }, ...calendar }, signal)

  return {
    file,
    async attachment(name, bytes, signal) {
      const { text, images, notes } = await read(
        { name, bytes },
        { maxImages: IMAGES_IN_AN_ATTACHMENT },
        signal,
      )
      const told = notes.length > 0 && { notes }
      if (images[0] && formatOf({ name, bytes }) === 'image')
        return { kind: 'image', ...images[0], ...told }
      if (!text.trim() && formatOf({ name, bytes }) !== 'text')
        throw new InputError(`${name} has no text or pictures.`)
      return { kind: 'text', name, text, ...(images.length > 0 && { images }), ...told }
    },
    async download(url, content, wanted, signal) {
      const source = { ...content, name: nameOf(url) }
      if (formatOf(source) !== 'text') return file(source, wanted, signal)
      const limits = { what: 'Reading the page', timeLimitMs: PAGE_LIMIT_MS, signal }
      return pages.run('readFetched', [source, url.href, wanted], limits)
    },
    async pictures(sources, signal) {
      const [images, notes]: [Reading['images'], string[]] = [[], []]
      for (const { name, bytes } of sources.slice(0, IMAGES_IN_A_RESULT)) {
        try {
          const checked = await picture(name, bytes, signal)
          images.push(...checked.images)
          notes.push(...checked.notes)
        } catch (error) {
          notes.push(`${messageOf(error)} It is not shown.`)
        }
      }
      if (sources.length > IMAGES_IN_A_RESULT)
        notes.push(`Only ${IMAGES_IN_A_RESULT} of a tool's ${sources.length} images are shown.`)
      return { text: notes.map((note) => `[${note}]`).join('\n'), images, notes }
    },
    text: (source, timeZone, signal) =>
      read(source, { maxImages: 0, days: 'all', timeZone }, signal),
  }
}

/** Without the query, which can hold a token, and would hide the file's ending. */
export const nameOf = ({ host, pathname }: URL): string => host + pathname.replace(/\/$/, '')
