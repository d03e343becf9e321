// A PDF holds only characters and their places. This finds its lines, columns and tables.
import { rowText, scriptText, struckText } from './marks'

/** Measured along the direction of writing, with y growing upwards. */
export interface Glyph {
  text: string
  left: number
  right: number
  baseline: number
  size: number
  /** Before it: spaces that the file holds, or a gap that PDFium takes for one. */
  spaces: number
  afterGap: boolean
  struck?: boolean
  link?: string
}

/** Text on one line with no wide gap in it. */
export type Cell = Pick<Glyph, 'text' | 'left' | 'right' | 'baseline' | 'size'>
type Column = Pick<Cell, 'left' | 'right'>

/** The columns of the last table, which the next page may go on with and not fill. */
export interface LayoutMemory {
  columns: Column[]
}

/** As a share of the line's height. Letters of one word are never this far apart. */
const NARROW_GAP = 0.1
const PROSE_LENGTH = 25
const LIST_MARK = /^([•·▪◦‣–\-*\ue000-\uf8ff]|\(?(\d{1,2}|[a-z])[.)])$/

/** `fields` are the values of a form, which lie on top of the page. */
export function layOut(glyphs: Glyph[], fields: Cell[], memory: LayoutMemory): string {
  const cells = cellsOf(withGaps(withoutOverprint(glyphs)))
  // Vertical writing has one character on each line, and is stored in its reading order.
  const stacked = cells.filter(({ text }) => /^[\u3000-\u9fff\uff00-\uffef]$/.test(text))
  if (stacked.length > Math.max(10, cells.length * 0.8))
    return [...cells, ...fields].map(({ text }) => text).join('')
  return proseColumns(cells)
    .map((part, n) => linesText(linesOf(n === 0 ? [...part, ...fields] : part), memory))
    .join('\n\n')
}

/** Some programs make text bold by printing it several times, slightly shifted. */
function withoutOverprint(glyphs: Glyph[]): Glyph[] {
  const seen = new Map<number, Glyph[]>()
  let keep = true
  return glyphs.filter((glyph, n) => {
    const { text, left, right, baseline, size } = glyph
    // The letters of a ligature share one place.
    if (glyphs[n - 1]?.left === left && glyphs[n - 1]?.baseline === baseline) return keep
    const key = (text.codePointAt(0) ?? 0) * 1e5 + Math.round(baseline / 2)
    const isTwin = (other: Glyph): boolean =>
      Math.abs(other.left - left) < (right - left) * 0.35 &&
      Math.abs(other.baseline - baseline) < size * 0.1
    keep = !(
      seen.get(key)?.some(isTwin) ||
      seen.get(key - 1)?.some(isTwin) ||
      seen.get(key + 1)?.some(isTwin)
    )
    if (keep) (seen.get(key) ?? seen.set(key, []).get(key))?.push(glyph)
    return keep
  })
}

/** PDFium misses a narrow gap, as between two numbers in a tight table. Even gaps are only style. */
function withGaps(glyphs: Glyph[]): Glyph[] {
  const gaps = glyphs.map(({ left, size }, n) => (left - (glyphs[n - 1]?.right ?? left)) / size)
  for (const [n, glyph] of glyphs.entries()) {
    const gap = gaps[n] ?? 0
    const isLike = (other = 0): boolean => Math.abs(other - gap) < 0.03
    if (gap > NARROW_GAP && !isLike(gaps[n - 1]) && !isLike(gaps[n + 1]))
      glyph.afterGap ||= glyph.spaces === 0
  }
  return glyphs
}

function cellsOf(glyphs: Glyph[]): Cell[] {
  // Where words are set apart by real spaces, even a small gap without one parts two cells.
  const spaced = glyphs.filter(({ spaces }) => spaces > 0).length
  const narrowGap = spaced * 4 > glyphs.filter(({ afterGap }) => afterGap).length ? NARROW_GAP : 0.8
  const groups: Glyph[][] = []
  let base: Glyph | undefined
  let span: Column = { left: 0, right: 0 }
  for (const glyph of glyphs) {
    const size = Math.max(glyph.size, base?.size ?? 0)
    const gap = Math.max(glyph.left - span.right, span.left - glyph.right) / size
    const widest = glyph.spaces > 0 ? 0.85 : glyph.afterGap ? narrowGap : 0.8
    if (base && gap < widest && Math.abs(glyph.baseline - base.baseline) < size * 0.55) {
      groups.at(-1)?.push(glyph)
      span = { left: Math.min(span.left, glyph.left), right: Math.max(span.right, glyph.right) }
      if (glyph.size > base.size * 0.9) base = glyph
    } else {
      groups.push([glyph])
      span = base = glyph
    }
  }
  return groups.map(cellOf)
}

function cellOf(glyphs: Glyph[]): Cell {
  const { baseline, size } = glyphs.reduce((tallest, each) =>
    each.size > tallest.size * 1.05 ? each : tallest,
  )
  const cell = { text: '', left: Infinity, right: -Infinity, baseline, size }
  const lookOf = (glyph: Glyph): string => {
    const rise = glyph.size < size * 0.9 ? (glyph.baseline - baseline) / size : 0
    return rise > 0.12 ? '^' : rise < -0.08 ? '_' : glyph.struck ? 'struck' : ''
  }
  let run = ''
  for (const [n, glyph] of glyphs.entries()) {
    const next = glyphs[n + 1]
    const look = lookOf(glyph)
    const isApart =
      glyph.spaces > 0 || (glyph.afterGap && glyph.left - cell.right > size * NARROW_GAP)
    run += (n > 0 && isApart ? ' ' : '') + glyph.text
    cell.left = Math.min(cell.left, glyph.left)
    cell.right = Math.max(cell.right, glyph.right)
    if (next && lookOf(next) === look && !glyph.link) continue
    cell.text += look === '^' || look === '_' ? scriptText(look, run) : look ? struckText(run) : run
    if (glyph.link && !cell.text.includes(glyph.link.replace(/^mailto:|\/$/g, '')))
      cell.text += ` [${glyph.link}]`
    run = ''
  }
  // The dots that lead to a page number or a price only cost tokens.
  return { ...cell, text: cell.text.replace(/( ?\.){6,}/g, ' …') }
}

/** Splits where the text goes back up the page, to go on in a column beside the last. */
function proseColumns(cells: Cell[]): Cell[][] {
  const flows: Cell[][] = []
  for (const [n, cell] of cells.entries()) {
    if (cell.baseline > (cells[n - 1]?.baseline ?? -Infinity) + cell.size * 3) flows.push([])
    flows.at(-1)?.push(cell)
  }
  const prose = (flow: Cell[] = []): Cell[] =>
    flow.filter(({ text }) => text.length >= PROSE_LENGTH)
  const parts: Cell[][] = []
  for (const [n, flow] of flows.entries()) {
    const [first, ...more] = prose(flow)
    const beside = prose(flows[n - 1]).filter(
      (other) => first && other.baseline <= first.baseline + first.size && !overlaps(other, first),
    )
    if (n === 0 || (more.length > 0 && beside.length >= 6)) parts.push(flow)
    else for (const cell of flow) parts.at(-1)?.push(cell)
  }
  return parts.length > 0 ? parts : [[]]
}

function linesOf(cells: Cell[]): Cell[][] {
  const lines: Cell[][] = []
  for (const cell of cells.toSorted((a, b) => b.baseline - a.baseline)) {
    const line = lines.at(-1)
    const top = line?.[0]
    if (top && top.baseline - cell.baseline < Math.min(top.size, cell.size) * 0.55) line.push(cell)
    else lines.push([cell])
  }
  return lines.map((line) => {
    const [mark, item] = line.sort((a, b) => a.left - b.left)
    if (line.length !== 2 || !mark || !item || !LIST_MARK.test(mark.text)) return line
    if (item.left - mark.right > item.size * 2) return line
    return [
      {
        ...item,
        left: mark.left,
        text: `${mark.text.replace(/[\ue000-\uf8ff]/, '•')} ${item.text}`,
      },
    ]
  })
}

/** A table runs from one line with several cells to the last such line that follows it closely. */
function linesText(lines: Cell[][], memory: LayoutMemory): string {
  const gapAbove = (n: number): number => {
    const [above, line] = [lines[n - 1]?.[0], lines[n]?.[0]]
    return above && line ? (above.baseline - line.baseline) / Math.max(above.size, line.size) : 0
  }
  const texts: string[] = []
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    if (gapAbove(start) > 1.9) texts.push('')
    const line = lines[start] ?? []
    if (line.length < 2) {
      texts.push(line[0]?.text ?? '')
      continue
    }
    for (let n = start + 1; n < lines.length && n <= end + 4 && gapAbove(n) < 3.5; n++) {
      // A cell on its own under the last row may be the rest of that row.
      const [only, second] = lines[n] ?? []
      if (second || (n === end + 1 && only && only.left > (line[0]?.right ?? 0))) end = n
    }
    texts.push(tableText(lines.slice(start, end + 1), memory))
  }
  return texts.join('\n')
}

const overlaps = (a: Column, b: Column): boolean => a.left < b.right && b.left < a.right

function tableText(rows: Cell[][], memory: LayoutMemory): string {
  const fitsLast = rows.every((row) => {
    const places = row.map((cell) => memory.columns.findIndex((column) => overlaps(column, cell)))
    return !places.includes(-1) && new Set(places).size === row.length
  })
  const columns = fitsLast ? memory.columns : columnsOf(rows)
  // A page's header or footer is not the table that the next page goes on with.
  if (rows.length > 1) memory.columns = columns
  const lines = rows.map((row) => {
    const texts: string[] = []
    for (const cell of row) {
      const place = columns.findIndex((column) => overlaps(column, cell))
      texts[Math.max(place, texts.length)] = cell.text
    }
    return rowText(texts)
  })
  return lines.join('\n')
}

function columnsOf(rows: Cell[][]): Column[] {
  const columns: Column[] = []
  // The fullest rows first, so that a heading over two columns does not join them.
  for (const row of rows.toSorted((a, b) => b.length - a.length)) {
    for (const cell of row) {
      const [column, other] = columns.filter((each) => overlaps(each, cell))
      if (!column) columns.push({ left: cell.left, right: cell.right })
      else if (
        !other &&
        row.length > 1 &&
        row.filter((each) => overlaps(each, column)).length === 1
      ) {
        column.left = Math.min(column.left, cell.left)
        column.right = Math.max(column.right, cell.right)
      }
    }
  }
  columns.sort((a, b) => a.left - b.left)

  // A heading at the left of its column may not reach the numbers at the right, or the reverse.
  const [heading = [], ...body] = rows
  const holds = (cells: Cell[], column: Column): boolean =>
    cells.some((cell) => overlaps(cell, column))
  for (let n = 0; n < columns.length; n++) {
    const column = columns[n]
    if (!column || body.length === 0 || body.some((row) => holds(row, column))) continue
    const beside = [columns[n + 1], columns[n - 1]].find((each) => each && !holds(heading, each))
    if (!beside) continue
    beside.left = Math.min(beside.left, column.left)
    beside.right = Math.max(beside.right, column.right)
    columns.splice(n--, 1)
  }
  return columns
}
