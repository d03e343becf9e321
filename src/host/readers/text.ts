import { decodeBuffer } from 'encoding-sniffer'
import { InputError } from '@core/util/errors'

/** UTF-8, or UTF-16 with a byte-order mark, with plain line ends. No other encoding is guessed at. */
export function decodeText(bytes: Uint8Array, name: string): string {
  // Only as far as a byte-order mark: a charset that a source file merely mentions is not its own.
  const text = decodeBuffer(Buffer.from(bytes), { defaultEncoding: 'utf-8', maxBytes: 3 })
  if (text.includes('\0'))
    throw new InputError(`${name} is not text, or is UTF-16 with no byte-order mark.`)
  if (text.includes('\uFFFD') && !Buffer.from(bytes).includes('\uFFFD')) {
    throw new InputError(`${name} is not UTF-8 text. Save it as UTF-8 and try again.`)
  }
  return text.replace(/\r\n?/g, '\n')
}
