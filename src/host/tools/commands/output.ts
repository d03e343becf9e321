import { stripVTControlCharacters } from 'node:util'

export interface Capture {
  add(text: string): void
  /** The start and the end, as a terminal would show them, with a line for what lay between. */
  text(): string
  isCut(): boolean
}

/** Keeps at most `limit` characters, however much is written. Errors tend to come last. */
export function createCapture(limit: number): Capture {
  const headLimit = Math.floor(limit / 4)
  const tailLimit = limit - headLimit
  let head = ''
  let tail = ''
  let total = 0

  return {
    add(text) {
      const room = headLimit - head.length
      total += text.length
      head += text.slice(0, room)
      tail = (tail + text.slice(room)).slice(-tailLimit)
    },
    text() {
      const gap = total > limit ? `\n[Cut: ${total - limit} characters are not shown.]\n` : ''
      return plain(head + gap + tail)
    },
    isCut: () => total > limit,
  }
}

/** Without colours, and with only the last state of a line that a progress bar redrew. */
function plain(text: string): string {
  return stripVTControlCharacters(text)
    .replaceAll('\0', '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd()
}
