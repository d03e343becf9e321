import { InputError } from '@core/util/errors'

/** A file, a download or a mail's attachment. */
export interface Source {
  name: string
  bytes: Uint8Array
  /** Its `Content-Type`, if it came with one. */
  type?: string
}

export type Format = 'image' | 'pdf' | 'docx' | 'xlsx' | 'pptx' | 'mail' | 'calendar' | 'text'

/** By their first bytes, since a name may be wrong. The names are ImageMagick's. */
const IMAGES = {
  PNG: /^\x89PNG/,
  JPEG: /^\xff\xd8\xff/,
  GIF: /^GIF8[79]a/,
  WEBP: /^RIFF.{4}WEBP/s,
  TIFF: /^(II\*\0|MM\0\*)/,
  BMP: /^BM.{4}\0{4}/s,
  AVIF: /^.{4}ftypavi[fs]/s,
  HEIC: /^.{4}ftyp(hei[cx]|mif1)/s,
}

/** The folder that holds the content, and the endings of its variants with macros and templates. */
const OFFICE: [format: Format, mainPart: string, name: RegExp][] = [
  ['docx', 'word/document', /\.do[ct][xm]$/i],
  ['xlsx', 'xl/workbook.xml', /\.xl[st][xm]$/i],
  ['pptx', 'ppt/presentation.xml', /\.p(pt|ps|ot)[xm]$/i],
]

const ADVICE: [name: RegExp, advice: string][] = [
  [/\.(doc|odt|pages)$/i, 'Save it as docx or PDF.'],
  [/\.(xlsb?|ods|numbers)$/i, 'Save it as xlsx or CSV.'],
  [/\.(ppt|odp)$/i, 'Save it as pptx or PDF.'],
  [/\.msg$/i, 'Save it as .eml.'],
]

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

export function imageFormat(bytes: Uint8Array): keyof typeof IMAGES | undefined {
  const start = asBuffer(bytes).toString('latin1', 0, 12)
  return (Object.keys(IMAGES) as (keyof typeof IMAGES)[]).find((name) => IMAGES[name].test(start))
}

/** What the content says, or failing that the name. Throws for a kind that has no reader. */
export function formatOf({ name, bytes, type = '' }: Source): Format {
  const buffer = asBuffer(bytes)
  const start = buffer.toString('utf8', 0, 100)
  if (imageFormat(bytes)) return 'image'
  if (/^\s*%PDF-/.test(start)) return 'pdf'
  const zipped = start.startsWith('PK') && OFFICE.find(([, part]) => buffer.includes(part))
  if (zipped) return zipped[0]
  if (/^\s*BEGIN:VCALENDAR/i.test(start)) return 'calendar'
  // An address that ends in .pdf often answers with a page, such as one for signing in.
  if (type.includes('html')) return 'text'
  if (/\.pdf$/i.test(name)) return 'pdf'
  if (/\.eml$/i.test(name) || type.startsWith('message/rfc822')) return 'mail'
  if (/\.ics$/i.test(name) || type.startsWith('text/calendar')) return 'calendar'
  const named = OFFICE.find(([, , pattern]) => pattern.test(name))
  if (named) return named[0]
  if (/\.(png|jpe?g|gif|webp|heic|avif|tiff?|bmp)$/i.test(name))
    throw new InputError(
      `${name} cannot be read. It is damaged, or not the image that its name says.`,
    )
  // A bank's .xls is often HTML or CSV, and reads well as it is.
  const advice = /^PK|\0/.test(start) && ADVICE.find(([pattern]) => pattern.test(name))
  if (advice) throw new InputError(`${name} cannot be read. ${advice[1]}`)
  return 'text'
}
