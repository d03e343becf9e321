import { InputError, messageOf } from '@core/util/errors'
import type { Attachment } from '@core/schema'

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

export async function readBytes(name: string, bytes: Buffer): Promise<Attachment> {
  const start = bytes.toString('latin1', 0, 12)
  const image = IMAGES.find(([, signature]) => signature.test(start))
  if (image)
    return { kind: 'image', name, dataUrl: `data:${image[0]};base64,${bytes.toString('base64')}` }
  if (start.startsWith('%PDF-') || /\.pdf$/i.test(name))
    return { kind: 'text', name, text: await pdfText(name, bytes) }
  if (/\.docx$/i.test(name)) return { kind: 'text', name, text: await docxText(name, bytes) }
  const advice = ADVICE.find(([pattern]) => pattern.test(name))
  if (advice) throw new InputError(`${name} cannot be read. ${advice[1]}`)
  const { decodeText } = await import('./text')
  return { kind: 'text', name, text: decodeText(bytes, name) }
}

export async function readText(name: string, bytes: Buffer): Promise<string> {
  const attachment = await readBytes(name, bytes)
  if (attachment.kind === 'image')
    throw new InputError(`${name} is an image, which has no text to read.`)
  return attachment.text
}

async function pdfText(name: string, bytes: Buffer): Promise<string> {
  const { extractText, getDocumentProxy } = await import('unpdf')
  // Its warnings would go to standard output, where a command prints JSON.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch(
    (error: Error) => {
      if (error.name === 'PasswordException')
        throw new InputError(`${name} is locked with a password.`)
      throw new InputError(`${name} is not a readable PDF: ${messageOf(error)}`)
    },
  )
  const { text: pages } = await extractText(pdf).finally(() => pdf.loadingTask.destroy())
  const text = pages.join('\n\n').trim()
  if (!text)
    throw new InputError(`${name} has no text. If it is a scan, attach its pages as images.`)
  return text
}

async function docxText(name: string, buffer: Buffer): Promise<string> {
  const [{ default: mammoth }, { htmlText }] = await Promise.all([
    import('mammoth'),
    import('./html'),
  ])
  // By way of HTML, which keeps a table's rows together and a list's numbers.
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }))
  const { value } = await mammoth.convertToHtml({ buffer }, { convertImage }).catch(() => {
    throw new InputError(
      `${name} is not a readable docx file. It may be damaged or have a password.`,
    )
  })
  return htmlText(value)
}
