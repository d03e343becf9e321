import { plural } from '@core/util/format'
import { clip } from '@core/util/text'

/** Which part of a long text a tool's caller wants. */
export interface Part {
  offset?: number
  find?: string
}

export interface Excerpt {
  text: string
  /** For the user, when there is more than was given. */
  note?: string
}

/** Below the limit of a tool's result, with room for the marks that are added. */
const MAX_LENGTH = 95_000
/** A search would save little of a text this short, and could hide what the model needs. */
const MAX_UNSEARCHED_LENGTH = 4_000
const MAX_MATCHES = 50
const CONTEXT_LENGTH = 300
const SECTION = /^\[(Page \d+|Slide \d+|Sheet:)[^\n]*\]$/gm

/** As much as fits in a result, with the offset at which to read on. */
export function excerpt(name: string, text: string, { offset = 0, find }: Part): Excerpt {
  const from = Math.max(0, Math.floor(offset))
  if (from > 0 && from >= text.length)
    return { text: `The text ends before that offset. It has ${plural(text.length, 'character')}.` }
  if (find?.trim() && text.length > MAX_UNSEARCHED_LENGTH)
    return { text: search(text, find.trim(), from) }
  if (text.length - from <= MAX_LENGTH) return { text: text.slice(from) }
  const end = breakBefore(text, from + MAX_LENGTH)
  return {
    text: `${text.slice(from, end)}\n[Cut: ${text.length - end} more characters. Read on with offset ${end}, or search with find.]`,
    note: `${name} is too long for one result. The model got characters ${from} to ${end} of ${text.length}.`,
  }
}

/** At a line's end if there is one nearby, and never inside a character. */
function breakBefore(text: string, limit: number): number {
  const nearby = text.slice(limit - 2_000, limit).lastIndexOf('\n')
  if (nearby >= 0) return limit - 2_000 + nearby + 1
  return /[\udc00-\udfff]/.test(text.charAt(limit)) ? limit - 1 : limit
}

/** Each place that has these words, in any case and across line ends, with the lines around it. */
function search(text: string, words: string, from: number): string {
  const pattern = new RegExp(
    words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+'),
    'gi',
  )
  const sections = [...text.matchAll(SECTION)]
  const places: string[] = []
  pattern.lastIndex = from
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { index } = match
    if (places.length === MAX_MATCHES) {
      places.push(`[There are more matches. Search on with offset ${index}.]`)
      break
    }
    const before = text
      .slice(Math.max(0, index - CONTEXT_LENGTH), index)
      .split('\n')
      .slice(-2)
    const start = index - before.join('\n').length
    const end = pattern.lastIndex
    const after = text
      .slice(end, end + CONTEXT_LENGTH)
      .split('\n', 3)
      .join('\n')
    const section = sections.findLast((each) => each.index <= index)?.[0].slice(1, -1)
    places.push(
      `[Offset ${start}${section ? `, ${section}` : ''}]\n${text.slice(start, end)}${after}`.trimEnd(),
    )
    // What is shown is not searched again, but a match may begin in its last few characters.
    pattern.lastIndex = Math.max(end, end + after.length - words.length + 1)
  }
  if (places.length === 0)
    return `"${clip(words, 100)}" is not in the text${from ? ' after that offset' : ''}.`
  // The first lines of a table say what its columns are.
  return [
    `[It begins]\n${clip(text.slice(0, CONTEXT_LENGTH + 1), CONTEXT_LENGTH)}`,
    ...places,
  ].join('\n\n')
}
