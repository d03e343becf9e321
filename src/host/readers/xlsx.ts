import { StringDecoder } from 'node:string_decoder'
import { Parser, type Handler } from 'htmlparser2'
import { format, getFormatDateInfo, isDateFormat } from 'numfmt'
import type { Collector, Reader } from './collector'
import { mergedText, rowText, scriptText, struckText } from './marks'
import {
  attribute,
  child,
  children,
  descendants,
  drawingLines,
  isOn,
  localName,
  readPackage,
  relatedPart,
  targetOf,
  textOf,
  type Package,
} from './office'

/** The formats that a workbook only names. Those that follow the reader's locale are ISO here. */
const BUILT_IN: Record<string, string> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  9: '0%',
  10: '0.00%',
  11: '0.00E+00',
  12: '# ?/?',
  13: '# ??/??',
  14: 'yyyy-mm-dd',
  15: 'd-mmm-yy',
  16: 'd-mmm',
  17: 'mmm-yy',
  18: 'h:mm AM/PM',
  19: 'h:mm:ss AM/PM',
  20: 'h:mm',
  21: 'h:mm:ss',
  22: 'yyyy-mm-dd hh:mm',
  37: '#,##0;(#,##0)',
  38: '#,##0;(#,##0)',
  39: '#,##0.00;(#,##0.00)',
  40: '#,##0.00;(#,##0.00)',
  45: 'mm:ss',
  46: '[h]:mm:ss',
  47: 'mm:ss.0',
  48: '##0.0E+0',
}
/** Dates and times of East Asian and Thai editions. */
const REGIONAL_TIME = /^(3[23]|7[5-9]|80)$/
const REGIONAL_DATE = /^(2[7-9]|3[0-6]|5[0-8]|7[1-4]|81)$/
const DAYS_FROM_1900_TO_1904 = 1_462
const MAX_MERGED_ROWS = 1_000

interface Style {
  pattern?: string
  struck: boolean
}

interface Workbook {
  office: Package
  strings: string[]
  styles: Style[]
  from1904: boolean
  collector: Collector
}

type Attributes = Record<string, string | undefined>

export const readXlsx: Reader = (source, collector) =>
  readPackage(source, 'xlsx', async (office) => {
    const { root } = office.main
    const workbook: Workbook = {
      office,
      collector,
      strings: await sharedStrings(office),
      styles: await stylesOf(office),
      from1904: isOn(child(root, 'workbookPr')?.attribs.date1904),
    }
    const sheets: string[] = []
    for (const sheet of children(child(root, 'sheets'))) {
      const { name, state = 'visible' } = sheet.attribs
      const lines = await sheetLines(targetOf(office.main, attribute(sheet, 'id')) ?? '', workbook)
      const heading = `[Sheet: ${name}${state === 'visible' ? '' : ', hidden'}]`
      sheets.push(`${heading}\n${lines.join('\n') || '[The sheet is empty.]'}`)
    }
    return sheets.join('\n\n')
  })

/** Sheets are too large to hold as a tree. */
function stream(office: Package, path: string, handler: Partial<Handler>): Promise<void> {
  const parser = new Parser(handler, { xmlMode: true })
  const decoder = new StringDecoder()
  return new Promise((resolve, reject) => {
    const guarded = (step: () => void): void => {
      try {
        step()
      } catch (error) {
        reject(error)
      }
    }
    office
      .file(path)
      .nodeStream()
      .on('data', (chunk: Buffer) => guarded(() => parser.write(decoder.write(chunk))))
      .on('error', reject)
      .on('end', () => guarded(() => resolve(parser.end())))
  })
}

/** Collects a string that may be made of runs, without its phonetic reading. */
function createRichText(): Pick<Handler, 'ontext'> & {
  open(name: string, attributes: Attributes): void
  close(name: string): void
  take(): string
} {
  let [text, run, look, inText, inReading] = ['', '', '', false, false]
  return {
    open(name, { val = 'true' }) {
      if (name === 't') inText = !inReading
      if (name === 'rPh') inReading = true
      if (name === 'vertAlign' && val !== 'baseline') look = val
      if (name === 'strike' && isOn(val)) look = 'struck'
    },
    ontext(piece) {
      if (inText) run += piece
    },
    close(name) {
      if (name === 'rPh') inReading = false
      if (name !== 't') return
      text += !look
        ? run
        : look === 'struck'
          ? struckText(run)
          : scriptText(look === 'subscript' ? '_' : '^', run)
      ;[run, look, inText] = ['', '', false]
    },
    take() {
      const whole = text.replace(/_x([\da-f]{4})_/gi, (_, code: string) =>
        String.fromCharCode(parseInt(code, 16)),
      )
      text = ''
      return whole
    },
  }
}

async function sharedStrings(office: Package): Promise<string[]> {
  const path = office.main.relations.find(({ kind }) => kind === 'sharedStrings')?.target
  const strings: string[] = []
  if (!path || !office.zip.file(path)) return strings
  const rich = createRichText()
  await stream(office, path, {
    onopentag: (name, attributes) => rich.open(localName(name), attributes),
    ontext: rich.ontext,
    onclosetag: (name) =>
      localName(name) === 'si' ? strings.push(rich.take()) : rich.close(localName(name)),
  })
  return strings
}

async function stylesOf(office: Package): Promise<Style[]> {
  const root = (await relatedPart(office, office.main, 'styles'))?.root
  const own = new Map(
    children(child(root, 'numFmts')).map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]),
  )
  const fonts = children(child(root, 'fonts')).map((font) => child(font, 'strike'))
  return children(child(root, 'cellXfs')).map(({ attribs: { numFmtId: id = '0', fontId } }) => {
    const regional = REGIONAL_TIME.test(id)
      ? BUILT_IN[21]
      : REGIONAL_DATE.test(id)
        ? BUILT_IN[14]
        : undefined
    const pattern = own.get(id) ?? BUILT_IN[id] ?? regional
    const strike = fonts[Number(fontId)]
    return {
      pattern: /^(general|@)$/i.test(pattern ?? '') ? undefined : pattern,
      struck: !!strike && isOn(attribute(strike) ?? 'true'),
    }
  })
}

/** `B3` is row 2 and column 1. */
function placeOf(reference = ''): { row: number; column: number } {
  const [, letters = '', digits] = /([A-Z]{1,3})\$?(\d{1,7})/.exec(reference) ?? []
  const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0)
  return { row: Number(digits) - 1, column: column - 1 }
}

async function sheetLines(path: string, workbook: Workbook): Promise<string[]> {
  const { office, collector } = workbook
  const sheet = { relations: await office.relationsOf(path) }
  const rows: string[][] = []
  const hiddenRows = new Set<number>()
  const hiddenColumns: string[] = []
  const append = (reference: string | undefined, text: string): void => {
    const { row, column } = placeOf(reference)
    const cells = (rows[row] ??= [])
    cells[column] = `${cells[column] ?? ''} ${text}`
  }
  const rich = createRichText()
  let [row, column] = [-1, -1]
  let cell: Attributes = {}
  let content: { v?: string; f?: string } = {}
  let inside: 'v' | 'f' | undefined
  let uncalculated = false

  await stream(office, path, {
    onopentag(tag, attributes: Attributes) {
      const name = localName(tag)
      if (name === 'row') {
        ;[row, column] = [attributes.r ? Number(attributes.r) - 1 : row + 1, -1]
        if (isOn(attributes.hidden)) hiddenRows.add(row)
      } else if (name === 'c') {
        ;[cell, content, column] = [
          attributes,
          {},
          attributes.r ? placeOf(attributes.r).column : column + 1,
        ]
      } else if (name === 'v' || name === 'f') content[(inside = name)] = ''
      else if (name === 'col' && isOn(attributes.hidden))
        hiddenColumns.push([...new Set([attributes.min, attributes.max])].join(' to '))
      else if (name === 'mergeCell') fillMerged(rows, attributes.ref)
      else if (name === 'hyperlink') {
        const link = targetOf(sheet, attributes['r:id'])
        if (link) append(attributes.ref, `[${link}]`)
      } else rich.open(name, attributes)
    },
    ontext: (text) => (inside ? (content[inside] += text) : rich.ontext(text)),
    onclosetag(tag) {
      const name = localName(tag)
      inside = undefined
      if (name !== 'c') return rich.close(name)
      const isPending = content.f !== undefined && !content.v && cell.t !== 'str'
      uncalculated ||= isPending
      const text = isPending
        ? `[not calculated: =${content.f}]`
        : cellText(cell, content.v || rich.take(), workbook)
      if (text) (rows[row] ??= [])[column] = text
    },
  })
  for (const comment of descendants(
    (await relatedPart(office, sheet, 'comments'))?.root,
    'comment',
  ))
    append(comment.attribs.ref, `[Comment: ${textOf(descendants(comment, 't'))}]`)

  const lines: string[] = []
  if (uncalculated)
    lines.push(
      collector.missing('Some formulas have no saved result. Open the workbook and save it again.'),
    )
  if (hiddenColumns.length > 0)
    lines.push(`[Hidden columns, counted from 1: ${hiddenColumns.join(', ')}]`)
  let last: number | undefined
  rows.forEach((cells, n) => {
    if (last !== undefined && n > last + 1) lines.push('')
    lines.push(rowText(cells) + (hiddenRows.has(n) ? ' [hidden row]' : ''))
    last = n
  })
  const drawing = await relatedPart(office, sheet, 'drawing')
  return drawing
    ? lines.concat(await drawingLines(drawing.root, drawing, office, collector))
    : lines
}

function fillMerged(rows: string[][], range = ''): void {
  const [first, last] = range.split(':').map(placeOf)
  const text = first && rows[first.row]?.[first.column]
  if (!text || !last) return
  for (let row = first.row + 1; row <= Math.min(last.row, first.row + MAX_MERGED_ROWS); row++) {
    const cells = rows[row]
    if (cells) cells[first.column] = mergedText(text)
  }
}

function cellText({ t: type = 'n', s }: Attributes, value: string, workbook: Workbook): string {
  if (!value) return ''
  const style = workbook.styles[Number(s ?? 0)]
  let text = value
  if (type === 's') text = workbook.strings[Number(value)] ?? ''
  if (type === 'b') text = isOn(value) ? 'TRUE' : 'FALSE'
  if (type === 'n' && Number.isFinite(Number(value)))
    text = numberText(Number(value), style?.pattern, workbook)
  return style?.struck ? struckText(text) : text
}

/** As shown. A date also comes in ISO 8601 where 03/04 could be read in two ways, or has no year. */
function numberText(value: number, pattern: string | undefined, { from1904 }: Workbook): string {
  const plain = `${Number(value.toPrecision(15))}`
  if (!pattern) return plain
  const options = { throws: false, invalid: '', overflow: '', nbsp: false }
  const date = isDateFormat(pattern) ? getFormatDateInfo(pattern) : undefined
  const serial = from1904 && (date?.day || date?.year) ? value + DAYS_FROM_1900_TO_1904 : value
  const shown = format(pattern, serial, options).trim().replace(/ {2,}/g, ' ') || plain
  // Some formats set a negative number apart by its colour alone.
  if (!date && value < 0 && /[1-9]/.test(shown) && !/[-−(]/.test(shown))
    return `${shown} (${plain})`
  if (!date?.day) return shown
  const iso = format('yyyy-mm-dd', serial, options)
  const isClear = shown.includes(iso) || (/mmm/i.test(pattern) && /yyy/i.test(pattern))
  return isClear ? shown : `${shown} (${iso})`
}
