// What to add to the end of a CSV file, so that it reads as more rows of the same table.
import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { parse } from 'csv-parse/sync'
import { stringify } from 'csv-stringify/sync'
import { InputError } from '@core/util/errors'
import { plural } from '@core/util/format'
import type { JsonObject } from '@core/util/json'
import { oneLine } from '@core/util/text'
import { encodeLike, encodingOf } from './text-edit'

const SAMPLE_BYTES = 64_000
/** Even, so that UTF-16 is not read from the middle of a character. */
const END_BYTES = 4_000
/** A title or a comment may stand above the header. */
const SAMPLE_ROWS = 50
const DELIMITERS = [',', ';', '\t', '|']
const LINE_ENDS = ['\r\n', '\n', '\r']
const QUOTED_CELL = /(^|[,;\t|])"[^"]*(?:""[^"]*)*"/gm
const UNCLOSED_QUOTE = /(?:^|[,;\t|])"/m
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/
const NEGATIVE_NUMBER = /^\s*-[\d.,]*\d(?:e[-+]?\d+)?\s*$/i
/** Such as `+1.5%`, `-$5` or a lone dash, in which a spreadsheet has nothing to work out. */
const SIGNED_AMOUNT = /^ *[-+][\d .,%$€£¥]*$/

/** How a file is written. */
interface Table {
  start: Buffer
  isText: boolean
  lineEnd: string
  /** A new row would become part of its last cell. Known only for a small file. */
  endsInQuote: boolean
  /** Its last line, if that has no end. */
  openLine: string
  /** Its first rows, under each delimiter. The likeliest for its name is first. */
  readings: { delimiter: string; rows: string[][] }[]
}

export interface Addition {
  bytes: Buffer
  notes?: string[]
}

/** One row by its columns' names. A new file gets them as its header. */
export async function rowAddition(
  path: string,
  row: JsonObject,
): Promise<Addition & { text: string }> {
  const names = Object.keys(row)
  if (names.length === 0 || names.some((name) => !name.trim()))
    throw new InputError(
      '"row" needs the names of its columns, such as {"name": "Ann", "total": 5}.',
    )
  const twice = names.find((name, index) => names.findIndex((other) => isSame(other, name)) < index)
  if (twice) throw new InputError(`The row has the column "${twice}" twice.`)
  const table = await readTable(path)
  if (!table.isText)
    throw new InputError(
      `${path} is not UTF-8 text, so a new row could damage it. Save it as "CSV UTF-8".`,
    )
  if (table.endsInQuote)
    throw new InputError(
      `${path} has a quote that is never closed, so a new row would be lost in it.`,
    )

  const { delimiter, rows, header } = findHeader(path, table, names)
  const cells = rows.flat()
  const hasDecimalComma =
    cells.some((cell) => /^-?[\d. ]*\d,\d\d?$/.test(cell)) &&
    !cells.some((cell) => /^-?[\d, ]*\d\.\d\d?$/.test(cell))
  const record = (header ?? names).map((column) => {
    const value = row[names.find((name) => isSame(name, column)) ?? '']
    return hasDecimalComma && typeof value === 'number'
      ? `${value}`.replace('.', ',')
      : cellOf(value)
  })
  const text = format(header ? [record] : [names, record], delimiter, table)
  return { text, bytes: encode(table, text) }
}

/** Rows that came as text, through `write_file`. One that does not fit may be meant, as a title is. */
export async function textAddition(path: string, content: string): Promise<Addition> {
  if (hasOpenQuote(content))
    throw new InputError('The text has a quote that is never closed, which would hide later rows.')
  const file = await readTable(path)
  const readings = file.start.length > 0 ? file.readings : readingsOf(path, content)
  const [{ delimiter, rows } = { delimiter: ',', rows: [] }] = readings.toSorted(
    (a, b) => commonWidth(b.rows) - commonWidth(a.rows),
  )
  const added = rowsIn(content, delimiter)
  const width = Math.max(0, ...rows.map(({ length }) => length))
  const table = continuesRow(file, content, delimiter, width) ? { ...file, openLine: '' } : file

  const notes: string[] = []
  const misfit = added.find(
    (cells) => cells.length > width || (cells.length === 1 && /[,;\t]/.test(cells.join())),
  )
  if (misfit && width > 1)
    notes.push(
      `${path} has ${width} columns, separated by ${JSON.stringify(delimiter)}, but "${oneLine(misfit.join(delimiter), 80)}" has ${plural(misfit.length, 'cell')}. It was added as it is. A cell that holds that separator needs double quotes.`,
    )
  const needsGuard = (cell: string): boolean => isFormula(cell) && !SIGNED_AMOUNT.test(cell)
  if (added.flat().some(needsGuard)) {
    notes.push(`A cell that was added to ${path} began like a formula, so it got a ' to stay text.`)
    return { bytes: encode(table, format(added, delimiter, table, needsGuard)), notes }
  }
  const lines = table.openLine ? content.replace(/^\r?\n/, '') : content
  const text = table.start.length > 0 ? lines.replace(/\r?\n/g, table.lineEnd) : lines
  return { bytes: encode(table, text), notes }
}

/** A row may come in pieces, which meet at a delimiter and together fit the table. */
function continuesRow(
  { openLine }: Table,
  content: string,
  delimiter: string,
  width: number,
): boolean {
  if (!openLine.endsWith(delimiter) && !content.startsWith(delimiter)) return false
  const [joined = []] = rowsIn(openLine + content, delimiter, 1)
  return !/^[\r\n]/.test(content) && (width <= 1 || joined.length <= width)
}

const readingsOf = (path: string, text: string): Table['readings'] =>
  (/\.tsv$/i.test(path) ? ['\t', ...DELIMITERS] : DELIMITERS).map((delimiter) => ({
    delimiter,
    rows: rowsIn(text, delimiter, SAMPLE_ROWS),
  }))

async function readTable(path: string): Promise<Table> {
  const { size = 0 } = (await stat(path).catch(() => undefined)) ?? {}
  const read = async (start: number, end: number): Promise<Buffer> =>
    size > 0 ? buffer(createReadStream(path, { start, end })) : Buffer.alloc(0)
  const start = await read(0, SAMPLE_BYTES - 1)
  const decode = (bytes: Buffer): string =>
    new TextDecoder(encodingOf(start)).decode(bytes, { stream: true })
  const text = decode(start)
  const end = decode(await read(Math.max(0, size - END_BYTES), size))
  return {
    start,
    isText: !/[\0\uFFFD]/.test(text),
    lineEnd: /\r\n?|\n/.exec(text.replace(/"[^"]*"/g, ''))?.[0] ?? '\n',
    endsInQuote: size <= SAMPLE_BYTES && hasOpenQuote(text),
    openLine: end.split(/[\r\n]/).at(-1) ?? '',
    readings: readingsOf(path, text),
  }
}

const hasOpenQuote = (text: string): boolean => UNCLOSED_QUOTE.test(text.replace(QUOTED_CELL, '$1'))

const rowsIn = (text: string, delimiter: string, to?: number): string[][] =>
  parse(text, {
    ...{ delimiter, to, record_delimiter: LINE_ENDS },
    ...{ relax_column_count: true, relax_quotes: true },
    ...{ skip_empty_lines: true, skip_records_with_error: true },
  })

/** Under the wrong delimiter, most rows are one cell. */
const commonWidth = (rows: string[][]): number =>
  rows.map(({ length }) => length).sort((a, b) => a - b)[Math.floor((rows.length - 1) / 2)] ?? 0

const isSame = (a: string, b: string): boolean => plainName(a) === plainName(b)

const plainName = (name: string): string =>
  name
    .normalize()
    .trim()
    .replace(/^'|^"|"$/g, '')
    .replace(/\s+/g, ' ')
    .toLowerCase()

/** The header is the line that has most of the row's columns. An empty file has none. */
function findHeader(
  path: string,
  { readings }: Table,
  names: string[],
): Table['readings'][number] & { header?: string[] } {
  const lacking = (header: string[]): string[] =>
    names.filter((name) => !header.some((column) => isSame(column, name)))
  const [best] = readings
    .flatMap((reading) =>
      reading.rows.map((header) => ({ ...reading, header, lacks: lacking(header) })),
    )
    .filter(({ header }) => header.join('').trim())
    .sort((a, b) => a.lacks.length - b.lacks.length || b.header.length - a.header.length)
  if (!best) return { delimiter: readings[0]?.delimiter ?? ',', rows: [] }

  const { header, lacks } = best
  if (lacks.length > 0)
    throw new InputError(
      `${path} has no column ${lacks.map((name) => `"${name}"`).join(' or ')}. Its columns are: ${oneLine(header.join(', '), 500)}. Nothing was changed.`,
    )
  const twice = names.find((name) => header.filter((column) => isSame(column, name)).length > 1)
  if (twice) throw new InputError(`${path} has two columns named "${twice}". Nothing was changed.`)
  return best
}

function cellOf(value: unknown): string {
  if (value === null || value === undefined) return ''
  if (Array.isArray(value)) return value.map(cellOf).join(', ')
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

const isFormula = (cell: string): boolean => FORMULA.test(cell) && !NEGATIVE_NUMBER.test(cell)

function format(
  rows: string[][],
  delimiter: string,
  { lineEnd }: Table,
  needsGuard = isFormula,
): string {
  const safe = rows.map((cells) => cells.map((cell) => (needsGuard(cell) ? `'${cell}` : cell)))
  // A spreadsheet that splits at another delimiter must not find a formula after it.
  const quoted_match = /[\r\n]|[,;\t]\s*[=+\-@]/
  return stringify(safe, { delimiter, record_delimiter: lineEnd, quoted_match })
}

const encode = ({ start, openLine, lineEnd }: Table, text: string): Buffer =>
  encodeLike(start, openLine && text ? lineEnd + text : text)
