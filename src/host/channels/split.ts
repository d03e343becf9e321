// Writes lines in a service's markup, in parts that each fit its limit. Every span and every piece
// of code opens and closes its own markup, so no part depends on another.
import type { Line, Span } from './content'

export interface Markup {
  /** The most that a part may hold, by `sizeOf`. */
  limit: number
  /** If absent, the length in UTF-16 units. */
  sizeOf?(text: string): number
  /** Must escape the text. */
  span(span: Span): string
  code(text: string, language: string): string
  /** Takes a line that is in this markup already. */
  quote(line: string): string
}

/** No markup. A link is followed by its address. */
export const PLAIN: Markup = {
  limit: Infinity,
  span: ({ text, href }) => (href && href !== text ? `${text} (${href})` : text),
  code: (text) => text,
  quote: (line) => `> ${line}`,
}

export function split(lines: Line[], markup: Markup): string[] {
  const { limit, sizeOf = ({ length }) => length } = markup
  const parts: string[] = []
  /** The finished lines of the part that is being filled. */
  let part = ''
  const fits = (line: string): boolean => sizeOf(part + line) <= limit

  function endPart(lastLine = ''): void {
    parts.push((part + lastLine).replace(/^\n+/, '').trimEnd())
    part = ''
  }

  function addLine(pieces: Piece[], wrap: (line: string) => string): void {
    const whole = pieces.map(({ text, write }) => write(text)).join('')
    // Better a part that is only half full than a line in two.
    if (!fits(wrap(whole)) && sizeOf(part) > limit / 2) endPart()
    let line = ''
    for (const { text, write } of pieces) {
      const hasRoom = (start: string): boolean => fits(wrap(line + write(start)))
      let rest = text
      while (rest.length > limit || !hasRoom(rest)) {
        const isEmpty = part + line === ''
        const staysWhole = !isEmpty && rest.length < limit / 8
        // A character that is larger than a whole part goes in pieces.
        const start =
          (staysWhole ? '' : startOf(rest, limit, hasRoom)) || (isEmpty ? firstCodePoint(rest) : '')
        if (start) line += write(start)
        endPart(line && wrap(line))
        line = ''
        rest = rest.slice(start.length)
        if (!rest) break
      }
      if (rest) line += write(rest)
    }
    part += `${wrap(line)}\n`
  }

  function pieceOf(whole: Span): Piece {
    // An address that leaves no room for its label can only be sent as text.
    const isTooLong = whole.href && sizeOf(markup.span({ ...whole, text: '.' })) > limit / 2
    const span = isTooLong ? { text: PLAIN.span(whole) } : whole
    return { text: span.text, write: (text) => markup.span({ ...span, text }) }
  }

  for (const line of lines) {
    if ('code' in line) {
      const write = (text: string): string => markup.code(text.replace(/\n$/, ''), line.language)
      addLine([{ text: line.code, write }], String)
    } else addLine(line.spans.map(pieceOf), line.quote ? markup.quote : String)
  }
  endPart()
  return parts.filter((text) => text !== '')
}

/** A text, and how to write any stretch of it in the markup. */
interface Piece {
  text: string
  write(text: string): string
}

const firstCodePoint = (text: string): string => /^./su.exec(text)?.[0] ?? ''

const graphemes = new Intl.Segmenter()

/** As much as fits: up to a line's end if possible, otherwise a word's, otherwise a character's. */
function startOf(text: string, limit: number, fits: (start: string) => boolean): string {
  let [most, over] = [0, Math.min(text.length, limit + 1)]
  while (over - most > 1) {
    const middle = (most + over) >> 1
    if (fits(text.slice(0, middle))) most = middle
    else over = middle
  }
  const start = text.slice(0, most)
  const end =
    ['\n', ' '].map((gap) => start.lastIndexOf(gap) + 1).find((at) => at > most / 2) ??
    graphemes.segment(text.slice(0, most + 2)).containing(most)?.index
  return text.slice(0, end ?? 0)
}

/** Marks count only where they touch the words, so white space stays outside them. */
export function between(mark: string, text: string): string {
  const words = text.trim()
  return words && mark
    ? text.replace(words, () => mark + words + [...mark].reverse().join(''))
    : text
}

/** Neither Slack nor Discord can escape a backtick in code, so a run of them is broken up. */
export const withoutFences = (code: string): string => code.replace(/`(?=`|$)/g, '`\u200b')
