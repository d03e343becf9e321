import { fold } from '../sqlite/search-words'

/** About `chars` of the text on one line, starting shortly before the first word's match. */
export function snippetOf(text: string, words: string[][], chars: number): string {
  const line = text.replace(/\s+/g, ' ').trim()
  if (line.length <= chars) return line
  const tokens = words[0] ?? []
  const match = fold(line).search(new RegExp(tokens.join('[^\\p{L}\\p{N}]*'), 'u'))
  const start = Math.max(0, offsetBeforeFolding(line, match) - Math.floor(chars / 4))
  const end = start + chars
  // A cut can fall inside an emoji.
  const cut = line.slice(start, end).replace(/\p{Surrogate}/gu, '')
  return `${start > 0 ? '…' : ''}${cut.trim()}${end < line.length ? '…' : ''}`
}

/** Folding changes a text's length, so an offset in the folded text is counted back by word. */
function offsetBeforeFolding(line: string, folded: number): number {
  let left = folded
  for (const piece of line.matchAll(/\S{1,20} ?| /gu)) {
    const { length } = fold(piece[0])
    if (left < length) return piece.index + Math.max(0, left)
    left -= length
  }
  return 0
}
