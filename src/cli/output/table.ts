import { clip } from '@core/util/text'
import { inline, paint, type Colour } from './text'

export type Cell = string | { text: string; colour?: Colour }

const GAP = '  '
const MAX_CELL = 60
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu

const widthOf = (text: string): number => [...text].length + (text.match(WIDE)?.length ?? 0)

/** Aligned columns. In a terminal the last is cut to fit, so put the longest text there. */
export function table(header: string[], rows: Cell[][], whenEmpty = ''): string {
  if (rows.length === 0) return whenEmpty
  const heading = header.map((text): Cell => ({ text: text.toUpperCase(), colour: 'dim' }))
  const grid = (header.length > 0 ? [heading, ...rows] : rows).map((row) =>
    row.map((cell) => {
      const { text, colour } = typeof cell === 'string' ? { text: cell, colour: undefined } : cell
      return { text: inline(text), colour }
    }),
  )
  const widths = (grid[0] ?? [])
    .slice(0, -1)
    .map((_, column) =>
      grid.reduce((most, row) => Math.max(most, widthOf(row[column]?.text ?? '')), 0),
    )
    .map((width) => Math.min(width, MAX_CELL))
  const used = widths.reduce((sum, width) => sum + width + GAP.length, 0)
  const room = Math.max(20, (process.stdout.columns || Infinity) - used)

  const line = (row: (typeof grid)[number]): string =>
    row
      .map(({ text, colour }, column) => {
        const shown = clip(text, widths[column] ?? room)
        const padding = Math.max(0, (widths[column] ?? 0) - widthOf(shown))
        return paint(colour, shown) + ' '.repeat(padding)
      })
      .join(GAP)
      .trimEnd()
  return grid.map(line).join('\n')
}

/** Labels with their values, leaving out those that have none. */
export function facts(pairs: Record<string, Cell | false | null | undefined>): string {
  const rows = Object.entries(pairs).flatMap(([text, value]): Cell[][] =>
    value ? [[{ text, colour: 'dim' }, value]] : [],
  )
  return table([], rows)
}

const COLOURS: Record<string, Colour> = {
  done: 'green',
  ok: 'green',
  running: 'cyan',
  waiting: 'yellow',
  paused: 'yellow',
  flagged: 'yellow',
  failed: 'red',
  error: 'red',
}

export const statusCell = (text: string): Cell => ({ text, colour: COLOURS[text] })
