import { InputError } from '@core/util/errors'
import { MAX_ATTACHMENT_BYTES } from '@core/util/limits'
import { collect, type Reader, type Reading, type ReadOptions } from './collector'
import { formatOf, type Format, type Source } from './formats'
import type { Picture } from './image'
import { decodeFetched, decodeText } from './text'

/** Each is loaded on first use. */
const READERS: Record<Format, () => Promise<Reader>> = {
  pdf: async () => (await import('./pdf')).readPdf,
  docx: async () => (await import('./docx')).readDocx,
  xlsx: async () => (await import('./xlsx')).readXlsx,
  pptx: async () => (await import('./pptx')).readPptx,
  mail: async () => (await import('./mail')).readMail,
  calendar: async () => (await import('./calendar')).readCalendar,
  image: async () => readPicture,
  text: async () => readText,
}

const readPicture: Reader = async ({ name, bytes }, collector) =>
  collector.picture(
    name,
    async () => {
      const { dataUrl, changes } = await image('It', bytes)
      for (const change of changes) collector.missing(`${name} ${change}.`)
      return dataUrl
    },
    async () => bytes,
  )

/** A page that came by mail is read as a page. A file on disk is given as its source. */
const readText: Reader = async (source, collector) => {
  if (!source.type?.includes('html')) return decodeText(source.bytes, source.name)
  const { text, note } = decodeFetched(source)
  const page = await (await import('./page')).pageText(text, 'about:blank')
  return note ? `${collector.missing(note)}\n${page}` : page
}

const readAny: Reader = async (source, collector) => {
  const text = await (await READERS[formatOf(source)]())(source, collector)
  // The host has to hold the result, so a small file may not unpack to more than a large one holds.
  if (text.length <= MAX_ATTACHMENT_BYTES) return text
  throw new InputError(
    `${source.name} has more than ${MAX_ATTACHMENT_BYTES / 1e6} million characters of text.`,
  )
}

export const read = (source: Source, options: ReadOptions): Promise<Reading> =>
  collect(source, options, readAny)

export async function image(name: string, bytes: Uint8Array): Promise<Picture> {
  return (await import('./image')).readImage(name, bytes)
}
