import { InputError } from '../util/errors'

/** A file that may be too large for memory. */
export interface ImportFile {
  bytes: number
  /** From the start, each time. It must throw if the file has changed since it was first read. */
  read(): AsyncIterable<Uint8Array>
}

/** Small enough that parsing and saving one holds nothing else up. */
export const CHUNK_BYTES = 256_000

export const blobFile = (blob: Blob): ImportFile => ({
  bytes: blob.size,
  async *read() {
    for (let at = 0; at < blob.size; at += CHUNK_BYTES) {
      const bytes = await blob
        .slice(at, at + CHUNK_BYTES)
        .arrayBuffer()
        .catch(() => {
          throw new InputError('The file was changed, moved or deleted after it was chosen.')
        })
      yield new Uint8Array(bytes)
    }
  },
})

/** UTF-8, or UTF-16 with a byte-order mark. No other encoding is guessed at. */
export async function* textOf(file: ImportFile): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined
  for await (const chunk of file.read()) {
    decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true })
    yield decode(decoder, chunk)
  }
  if (decoder) yield decode(decoder)
}

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le'
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8'
}

function decode(decoder: TextDecoder, chunk?: Uint8Array): string {
  let text: string
  try {
    text = decoder.decode(chunk, { stream: chunk !== undefined })
  } catch {
    if (!chunk) throw new InputError('This file is cut short, or is not UTF-8 text.')
    throw new InputError('This file is not UTF-8 text. Save it as UTF-8 and try again.')
  }
  if (!text.includes('\0')) return text
  throw new InputError('This file is not text, or is UTF-16 with no byte-order mark.')
}
