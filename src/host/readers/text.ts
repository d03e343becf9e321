import { isUtf8 } from 'node:buffer'
import { decodeBuffer, getEncoding } from 'encoding-sniffer'
import { InputError } from '@core/util/errors'
import { asBuffer, type Source } from './formats'

/** Browsers honour a page's charset even when a long script comes before it. */
const MARKUP_SNIFF_BYTES = 500_000
/** Only as far as a byte-order mark: a charset that a source file merely mentions is not its own. */
const TEXT_SNIFF_BYTES = 3

const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, '\n')

/** UTF-8, or UTF-16 with a byte-order mark, with plain line ends. No other encoding is guessed at. */
export function decodeText(bytes: Uint8Array, name: string, type?: string): string {
  const declaresItsOwn = /\.(html?|xml|rss|atom)$/i.test(name) && !isUtf8(bytes)
  const { text, problem } = decode({ bytes, type }, declaresItsOwn)
  if (text.includes('\0'))
    throw new InputError(`${name} is not text, or is UTF-16 with no byte-order mark.`)
  if (problem) throw new InputError(`${name} ${problem}. Save it as UTF-8 and try again.`)
  return withPlainLineEnds(text)
}

/** What `text` was read from, if that differs and a string can hold it byte for byte. */
export function rawText(bytes: Uint8Array, text: string): { raw?: string } {
  const raw = isUtf8(bytes) ? asBuffer(bytes).toString() : text
  return raw === text ? {} : { raw }
}

const startOf = (bytes: Uint8Array): string =>
  asBuffer(bytes).toString('utf8', 0, 1_000).trimStart()

const looksLikeMarkup = ({ bytes, type = '' }: Omit<Source, 'name'>): boolean =>
  startOf(bytes).startsWith('<') || type.includes('html')

/** In the encoding that the source declares, or else UTF-8. `problem` continues a sentence. */
export function decode(
  { bytes, type = '' }: Omit<Source, 'name'>,
  isMarkup = looksLikeMarkup({ bytes, type }),
): { text: string; problem?: string } {
  const buffer = asBuffer(bytes)
  const options = {
    transportLayerEncodingLabel: /charset=["']?([\w-]+)/i.exec(type)?.[1],
    defaultEncoding: 'utf-8',
    maxBytes: isMarkup ? MARKUP_SNIFF_BYTES : TEXT_SNIFF_BYTES,
  }
  const text = decodeBuffer(buffer, options)
  if (!text.includes('\uFFFD') || isUtf8(buffer)) return { text }
  return { text, problem: `is not ${getEncoding(buffer, options).toUpperCase()} text` }
}

export interface Fetched {
  text: string
  isPage: boolean
  /** Says which characters are wrong. */
  note?: string
}

/** A download as text. A stray byte spoils one word of a page, and is no reason to refuse it. */
export function decodeFetched(source: Source): Fetched {
  const { type = '' } = source
  const start = startOf(source.bytes)
  const isMarkup = looksLikeMarkup(source)
  const { text, problem } = decode(source, isMarkup)
  if (text.includes('\0')) throw new InputError(`That is not text (${type || 'no type'}).`)
  const cause = `${source.name} ${problem}, and its server names no other encoding.`
  if (problem && !isMarkup) throw new InputError(cause)
  // Servers often call JSON a page.
  const isPage =
    (type.includes('html') && !/^[[{]/.test(start)) || /^<(!doctype )?html/i.test(start)
  return {
    text: withPlainLineEnds(text),
    isPage,
    note: problem && `${cause} Some characters are shown as \uFFFD.`,
  }
}
