import { InputError } from '@core/util/errors'
import type { Attachment } from '@core/schema'
import type { HostContext } from '../base/context'
import { createJobPool } from '../base/job-pool'
import type * as Documents from './documents.jobs'

const TIME_LIMIT_MS = 60_000
const MEMORY_MB = 800
/** Decoding this much takes a few milliseconds, which is less than starting a process. */
const SMALL_TEXT_BYTES = 1_000_000

/** The kinds that providers accept, by their first bytes: a file's name may be wrong. */
const IMAGES: [type: string, signature: RegExp][] = [
  ['image/png', /^\x89PNG/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
]

const ADVICE: [name: RegExp, advice: string][] = [
  [/\.(doc|odt|pages)$/i, 'Save it as docx or PDF.'],
  [/\.(xlsx?|ods|numbers)$/i, 'Save it as CSV.'],
  [/\.(pptx?|odp)$/i, 'Save it as PDF.'],
  [/\.(heic|avif|tiff?|bmp)$/i, 'Save it as PNG or JPEG.'],
  [/\.(png|jpe?g|gif|webp)$/i, 'It is damaged, or not the image that its name says.'],
]

export interface DocumentReader {
  attachment(name: string, bytes: Buffer, signal: AbortSignal): Promise<Attachment>
  text(name: string, bytes: Buffer, signal: AbortSignal): Promise<string>
}

export function createDocumentReader(context: HostContext): DocumentReader {
  const pool = createJobPool<typeof Documents>(context, {
    module: 'documents',
    processes: 2,
    memoryMb: MEMORY_MB,
  })
  context.onClose(pool.close)

  async function text(name: string, bytes: Buffer, signal: AbortSignal): Promise<string> {
    if (imageType(bytes)) throw new InputError(`${name} is an image, which has no text to read.`)
    const job = jobFor(name, bytes)
    if (job === 'plainText' && bytes.length <= SMALL_TEXT_BYTES)
      return (await import('./text')).decodeText(bytes, name)
    return pool.run(job, [name, bytes], {
      what: `Reading ${name}`,
      timeLimitMs: TIME_LIMIT_MS,
      signal,
    })
  }

  async function attachment(name: string, bytes: Buffer, signal: AbortSignal): Promise<Attachment> {
    const type = imageType(bytes)
    if (!type) return { kind: 'text', name, text: await text(name, bytes, signal) }
    return { kind: 'image', name, dataUrl: `data:${type};base64,${bytes.toString('base64')}` }
  }

  return { attachment, text }
}

export const isPdf = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 5) === '%PDF-'

const imageType = (bytes: Buffer): string | undefined =>
  IMAGES.find(([, signature]) => signature.test(bytes.toString('latin1', 0, 12)))?.[0]

function jobFor(name: string, bytes: Buffer): keyof typeof Documents {
  if (isPdf(bytes) || /\.pdf$/i.test(name)) return 'pdfText'
  if (/\.docx$/i.test(name)) return 'docxText'
  const advice = ADVICE.find(([pattern]) => pattern.test(name))
  if (advice) throw new InputError(`${name} cannot be read. ${advice[1]}`)
  return 'plainText'
}
