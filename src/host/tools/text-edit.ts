import { InputError } from '@core/util/errors'
import { clip } from '@core/util/text'

const LINE_END = /\r\n?|\n/g
const MAX_QUOTED_LENGTH = 2_000
const MAX_LISTED_MATCHES = 10

export interface TextEdit {
  bytes: Buffer
  /** Where the change begins. */
  line: number
}

/**
 * Replaces the one place where `old` stands. Every other byte stays, and the new lines take the
 * file's encoding and line ends. A model sees and writes only `\n`.
 */
export function editText(path: string, bytes: Buffer, old: string, replacement: string): TextEdit {
  const encoding = encodingOf(bytes)
  const text = decode(path, bytes, encoding)
  const plain = plainLines(text)
  const wanted = plainLines(old)
  const start = findOnce(path, plain, wanted)
  const [from, to] = [rawIndex(text, start), rawIndex(text, start + wanted.length)]
  const lineEnd = /\r\n?|\n/.exec(text.slice(from))?.[0] ?? /\r\n?|\n/.exec(text)?.[0] ?? '\n'
  const edited = text.slice(0, from) + replacement.replace(LINE_END, lineEnd) + text.slice(to)
  return { bytes: encodeLike(bytes, edited), line: lineAt(plain, start) }
}

/** In the encoding of a file that begins with `start`. */
export function encodeLike(start: Buffer, text: string): Buffer {
  const encoding = encodingOf(start)
  const encoded = Buffer.from(text, encoding === 'utf-8' ? 'utf8' : 'utf16le')
  return encoding === 'utf-16be' ? encoded.swap16() : encoded
}

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be'

export function encodingOf(bytes: Buffer): Encoding {
  const mark = bytes.toString('hex', 0, 2)
  return mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8'
}

/** Keeps a byte-order mark as a character, so that encoding the text gives the same bytes. */
function decode(path: string, bytes: Buffer, encoding: Encoding): string {
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes)
    if (!text.includes('\0')) return text
  } catch {
    // Refused below.
  }
  throw new InputError(
    `${path} is neither UTF-8 text nor UTF-16 with a byte-order mark, so an edit could damage it. Ask the user to save it as UTF-8.`,
  )
}

const plainLines = (text: string): string => text.replace(LINE_END, '\n')
const lineAt = (text: string, index: number): number => text.slice(0, index).split('\n').length

/** Where an index into `plainLines(text)` lies in `text`. */
function rawIndex(text: string, plainIndex: number): number {
  let index = plainIndex
  for (let at = text.indexOf('\r\n'); at >= 0 && at < index; at = text.indexOf('\r\n', at + 2))
    index++
  return index
}

function findOnce(path: string, text: string, wanted: string): number {
  if (!wanted)
    throw new InputError(
      '"old" is empty. Give the text to replace, or use write_file for a new file.',
    )
  const places: number[] = []
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1))
    if (places.push(at) > MAX_LISTED_MATCHES) break
  const [first, second] = places
  if (first === undefined)
    throw new InputError(`"old" is not in ${path}. Nothing was changed. ${adviceFor(text, wanted)}`)
  if (second === undefined) return first
  const lines = places.slice(0, MAX_LISTED_MATCHES).map((at) => lineAt(text, at))
  const more = places.length > lines.length ? ' and more' : ''
  throw new InputError(
    `"old" is in ${path} more than once: at lines ${lines.join(', ')}${more}. Nothing was changed. Add neighbouring lines to "old" and "new" until it fits one place.`,
  )
}

/** Most misses are in the indentation or in a later line, so this quotes what is really there. */
function adviceFor(text: string, wanted: string): string {
  const squeeze = (line = ''): string => line.replace(/\s+/g, '')
  const wantedLines = wanted.trim().split('\n')
  const opening = squeeze(wantedLines[0])
  const lines = text.split('\n')
  const at = opening ? lines.findIndex((line) => squeeze(line).includes(opening)) : -1
  if (at < 0) return 'Read the file again, and copy the text exactly.'
  const there = clip(lines.slice(at, at + wantedLines.length).join('\n'), MAX_QUOTED_LENGTH)
  return `Copy it exactly, with its spaces. From line ${at + 1} the file has:\n${there}`
}
