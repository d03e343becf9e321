import { InputError, messageOf } from '@core/util/errors'
import { MAX_ATTACHMENT_BYTES } from '@core/util/limits'

export async function pdfText(name: string, bytes: Uint8Array): Promise<string> {
  const { getDocumentProxy } = await import('unpdf')
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch(
    (error: Error) => {
      if (error.name === 'PasswordException')
        throw new InputError(`${name} is locked with a password.`)
      throw new InputError(`${name} is not a readable PDF: ${messageOf(error)}`)
    },
  )
  const pages: string[] = []
  try {
    // One page at a time: unpdf's `extractText` holds them all in memory.
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number)
      const { items } = await page.getTextContent()
      pages.push(
        items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join(''),
      )
      page.cleanup()
    }
  } finally {
    await pdf.loadingTask.destroy()
  }
  const text = pages.join('\n\n').trim()
  if (!text)
    throw new InputError(`${name} has no text. If it is a scan, attach its pages as images.`)
  return bounded(name, text)
}

export async function docxText(name: string, bytes: Uint8Array): Promise<string> {
  const [{ default: mammoth }, { htmlText }] = await Promise.all([
    import('mammoth'),
    import('./html'),
  ])
  // By way of HTML, which keeps a table's rows together and a list's numbers.
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }))
  const { value } = await mammoth
    .convertToHtml({ buffer: Buffer.from(bytes) }, { convertImage })
    .catch(() => {
      throw new InputError(
        `${name} is not a readable docx file. It may be damaged or have a password.`,
      )
    })
  return bounded(name, htmlText(value))
}

/** The host has to hold the result, so a small file may not unpack to more than a large one holds. */
function bounded(name: string, text: string): string {
  if (text.length <= MAX_ATTACHMENT_BYTES) return text
  throw new InputError(
    `${name} has more than ${MAX_ATTACHMENT_BYTES / 1e6} million characters of text.`,
  )
}

export async function plainText(name: string, bytes: Uint8Array): Promise<string> {
  return (await import('./text')).decodeText(bytes, name)
}
