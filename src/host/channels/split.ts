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
  const fits = (text: string): boolean => sizeOf(text) <= limit

  function write(line: Line): string[] {
    if ('code' in line) {
      const block = (text: string): string => markup.code(text.replace(/\n$/, ''), line.language)
      return cut(line.code, limit, (text) => fits(block(text))).map(block)
    }
    const wrap = (text: string): string => (line.quote ? markup.quote(text) : text)
    const pieces = line.spans.flatMap((whole) => {
      // An address that leaves no room for its label can only be sent as text.
      const isTooLong = whole.href && sizeOf(markup.span({ ...whole, text: '.' })) > limit / 2
      const span = isTooLong ? { text: PLAIN.span(whole) } : whole
      const piece = (text: string): string => markup.span({ ...span, text })
      return cut(span.text, limit, (text) => fits(wrap(piece(text)))).map(piece)
    })
    return pack(pieces, '', (text) => fits(wrap(text))).map(wrap)
  }

  return pack(lines.flatMap(write), '\n', fits)
    .map((part) => part.replace(/^\n+/, '').trimEnd())
    .filter((part) => part !== '')
}

/** Joins as many pieces as fit. */
function pack(pieces: string[], separator: string, fits: (text: string) => boolean): string[] {
  const packed: string[] = []
  for (const piece of pieces) {
    const joined = `${packed.at(-1)}${separator}${piece}`
    if (packed.length > 0 && fits(joined)) packed[packed.length - 1] = joined
    else packed.push(piece)
  }
  return packed.length > 0 ? packed : ['']
}

const graphemes = new Intl.Segmenter()

/** Cuts after a line if it can, otherwise after a word, otherwise between two characters. */
function cut(text: string, limit: number, fits: (text: string) => boolean): string[] {
  const pieces: string[] = []
  let rest = text
  while (rest.length > limit || !fits(rest)) {
    let [most, over] = [1, Math.min(rest.length, limit + 1)]
    while (over - most > 1) {
      const middle = (most + over) >> 1
      if (fits(rest.slice(0, middle))) most = middle
      else over = middle
    }
    const start = rest.slice(0, most)
    const end =
      ['\n', ' '].map((gap) => start.lastIndexOf(gap) + 1).find((at) => at > most / 2) ??
      (graphemes.segment(rest.slice(0, most + 2)).containing(most)?.index ||
        start.replace(/(?<=.)[\ud800-\udbff]$/, '').length)
    pieces.push(rest.slice(0, end))
    rest = rest.slice(end)
  }
  return [...pieces, rest]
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
