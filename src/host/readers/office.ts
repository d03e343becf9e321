// What docx, xlsx and pptx share: a zip of XML parts, drawings, charts and equations.
import { posix } from 'node:path'
import { isTag, type AnyNode, type Element } from 'domhandler'
import { DomUtils, parseDocument } from 'htmlparser2'
import JSZip from 'jszip'
import { format, getFormatDateInfo, isDateFormat } from 'numfmt'
import { InputError } from '@core/util/errors'
import type { Collector } from './collector'
import type { Source } from './formats'
import { mergedText, rowText, scriptText, struckText } from './marks'

export interface Relation {
  id: string
  /** The last word of its type: `header`, `image`, `worksheet`. */
  kind: string
  /** A path in the zip, or an address outside it. */
  target: string
}

export interface Part {
  path: string
  xml: string
  root: Element
  relations: Relation[]
}

export interface Package {
  zip: JSZip
  main: Part
  part(path: string): Promise<Part>
  relationsOf(path: string): Promise<Relation[]>
  file(path: string): JSZip.JSZipObject
}

const MAIN_PARTS = {
  docx: 'word/document.xml',
  xlsx: 'xl/workbook.xml',
  pptx: 'ppt/presentation.xml',
}

/** Any failure while `read` runs is put down to the file. */
export async function readPackage(
  { name, bytes }: Source,
  format: keyof typeof MAIN_PARTS,
  read: (office: Package) => Promise<string>,
): Promise<string> {
  try {
    return await read(await open(bytes, MAIN_PARTS[format]))
  } catch (cause) {
    if (cause instanceof InputError) throw cause
    const problem = `${name} is not a readable ${format} file. It may be damaged or have a password.`
    throw Object.assign(new InputError(problem), { cause })
  }
}

async function open(bytes: Uint8Array, usualMain: string): Promise<Package> {
  const zip = await JSZip.loadAsync(bytes)
  function file(path: string): JSZip.JSZipObject {
    const found = zip.file(path)
    if (!found) throw new Error(`${path} is missing.`)
    return found
  }
  async function parse(path: string): Promise<Pick<Part, 'xml' | 'root'>> {
    const xml = new TextDecoder().decode(await file(path).async('uint8array'))
    const options = { xmlMode: true, withStartIndices: true, withEndIndices: true }
    const root = parseDocument(xml, options).children.find(isTag)
    if (!root) throw new Error(`${path} is empty.`)
    return { xml, root }
  }
  async function relationsOf(path: string): Promise<Relation[]> {
    if (!zip.file(relationsPath(path))) return []
    return children((await parse(relationsPath(path))).root).map(({ attribs }) => {
      const { Id = '', Type = '', Target = '', TargetMode } = attribs
      const target =
        TargetMode === 'External'
          ? Target
          : posix.resolve('/', posix.dirname(path), Target).slice(1)
      return { id: Id, kind: posix.basename(Type), target }
    })
  }
  const part = async (path: string): Promise<Part> => ({
    path,
    ...(await parse(path)),
    relations: await relationsOf(path),
  })
  const main = (await relationsOf('')).find(({ kind }) => kind === 'officeDocument')
  return { zip, file, part, relationsOf, main: await part(main?.target ?? usualMain) }
}

export const relationsPath = (path: string): string =>
  posix.join(posix.dirname(path), '_rels', `${posix.basename(path)}.rels`)

/** Programs choose their own prefixes, so names are compared without them. */
export const localName = (name: string): string => name.slice(name.indexOf(':') + 1)

export const children = (parent: Element | undefined, name?: string): Element[] =>
  (parent?.children ?? []).filter(
    (node): node is Element => isTag(node) && (!name || localName(node.name) === name),
  )

export const child = (parent: Element | undefined, ...path: string[]): Element | undefined =>
  path.reduce((element, name) => children(element, name)[0], parent)

export const descendants = (parent: Element | undefined, name: string): Element[] =>
  DomUtils.findAll((element) => localName(element.name) === name, parent?.children ?? [])

export const attribute = (element: Element | undefined, name = 'val'): string | undefined =>
  Object.entries(element?.attribs ?? {}).findLast(([key]) => localName(key) === name)?.[1]

export const textOf = (node: AnyNode | AnyNode[] | undefined): string =>
  node ? DomUtils.textContent(node) : ''

export const isOn = (value: string | undefined): boolean => value === '1' || value === 'true'

export const targetOf = (
  { relations }: Pick<Part, 'relations'>,
  id: string | undefined,
): string | undefined => relations.find((relation) => relation.id === id)?.target

export async function relatedPart(
  office: Package,
  from: Pick<Part, 'relations'>,
  kind: string,
): Promise<Part | undefined> {
  const target = from.relations.find((relation) => relation.kind === kind)?.target
  return target && office.zip.file(target) ? office.part(target) : undefined
}

/** The mark for a picture, which is decoded only if it is shown. */
export function pictureMark(
  collector: Collector,
  label: string | undefined,
  bytes: () => Promise<Uint8Array>,
): string {
  return collector.picture(
    label || 'a picture',
    async () => {
      const { readImage } = await import('./image')
      return (await readImage('It', await bytes())).dataUrl
    },
    bytes,
  )
}

/** An equation on one line, as it would be typed. */
export function equationText(element: Element | undefined): string {
  if (!element) return ''
  const name = localName(element.name)
  const part = (role: string): string => equationText(child(element, role))
  const group = (text: string): string => (/^[\p{L}\d.]+$/u.test(text) ? text : `(${text})`)
  const setting = (key: string, usual: string): string =>
    attribute(child(element, `${name}Pr`, key)) ?? usual
  const all = (role?: string): string[] => children(element, role).map(equationText)
  const scripts = (): string => scriptText('_', part('sub')) + scriptText('^', part('sup'))
  if (name.endsWith('Pr') || name === 'del') return ''
  switch (name) {
    case 't':
      return textOf(element)
    case 'f':
      return `(${group(part('num'))}/${group(part('den'))})`
    case 'sSup':
    case 'sSub':
    case 'sSubSup':
      return `${part('e')}${scripts()} `
    case 'sPre':
      return `${scripts()} ${part('e')}`
    case 'limLow':
    case 'limUpp':
      return `${part('e')}${scriptText(name === 'limLow' ? '_' : '^', part('lim'))} `
    case 'rad':
      return part('deg') ? `${group(part('e'))}^(1/${part('deg')})` : `√(${part('e')})`
    case 'nary':
      return `${setting('chr', '∫')}${scripts()} ${part('e')}`
    case 'd':
      return setting('begChr', '(') + all('e').join(setting('sepChr', '|')) + setting('endChr', ')')
    case 'func':
      return `${part('fName')} ${part('e')}`
    case 'acc':
    case 'bar':
      return group(part('e')) + setting('chr', name === 'bar' ? '\u0305' : '\u0302')
    case 'm':
      return `[${all('mr').join('; ')}]`
    case 'mr':
      return all('e').join(', ')
    case 'eqArr':
    case 'oMathPara':
      return all().filter(Boolean).join('; ')
    default:
      return all().join('').replace(/ +/g, ' ').trim()
  }
}

/** The text, tables, pictures and charts of a slide, or of a drawing on a sheet or in a document. */
export async function drawingLines(
  element: Element,
  part: Part,
  office: Package,
  collector: Collector,
): Promise<string[]> {
  const related = (key: string): Promise<Part> =>
    office.part(targetOf(part, attribute(element, key)) ?? '')
  switch (localName(element.name)) {
    case 'txBody':
      return paragraphLines(element, part)
    case 'tbl':
      return tableLines(element, part)
    case 'pic': {
      const path = targetOf(part, attribute(descendants(element, 'blip')[0], 'embed'))
      if (!path) return [collector.missing('A picture is only linked, and is not shown.')]
      const label = descendants(element, 'cNvPr')[0]?.attribs.descr
      return [pictureMark(collector, label, () => office.file(path).async('uint8array'))]
    }
    case 'chart':
      return chartLines((await related('id')).root, collector)
    case 'relIds':
      return [
        '[Diagram]',
        ...descendants((await related('dm')).root, 't')
          .filter((each) => child(each, 'p'))
          .flatMap((each) => paragraphLines(each, part)),
      ]
    case 'oleObj':
    case 'videoFile':
    case 'audioFile':
      return [collector.missing('An embedded file is not read.')]
    case 'AlternateContent':
      element = children(element)[0] ?? element
  }
  const lines: string[][] = []
  for (const each of children(element))
    lines.push(await drawingLines(each, part, office, collector))
  return lines.flat()
}

function paragraphLines(body: Element | undefined, part: Part): string[] {
  const counts: number[] = []
  return children(body, 'p').flatMap((paragraph) => {
    const text = children(paragraph)
      .map((run) => runText(run, part))
      .join('')
    if (!text.trim()) return []
    const level = Number(child(paragraph, 'pPr')?.attribs.lvl ?? 0)
    const numbering = child(paragraph, 'pPr', 'buAutoNum')?.attribs
    counts.length = numbering ? level + 1 : level
    if (!numbering) return '  '.repeat(level) + text
    const count = (counts[level] = (counts[level] ?? Number(numbering.startAt ?? 1) - 1) + 1)
    const style = {
      alphaLc: 'lowerLetter',
      alphaUc: 'upperLetter',
      romanLc: 'lowerRoman',
      romanUc: 'upperRoman',
    }[numbering.type?.slice(0, 7) ?? '']
    return `${'  '.repeat(level)}${numeral(count, style)}. ${text}`
  })
}

function runText(run: Element, part: Part): string {
  const name = localName(run.name)
  if (name === 'br') return '\n'
  if (name === 'm' || name === 'AlternateContent')
    return descendants(run, 'oMath').map(equationText).join('; ')
  const { baseline = '0', strike = 'noStrike' } = child(run, 'rPr')?.attribs ?? {}
  const words = textOf(child(run, 't'))
  const rise = parseInt(baseline)
  const text = rise ? scriptText(rise > 0 ? '^' : '_', words) : words
  const link = targetOf(part, attribute(child(run, 'rPr', 'hlinkClick'), 'id'))
  return (
    (strike === 'noStrike' ? text : struckText(text)) +
    (link?.includes(':') && link !== text ? ` [${link}]` : '')
  )
}

function tableLines(table: Element, part: Part): string[] {
  const above: string[] = []
  return children(table, 'tr').map((row) =>
    rowText(
      children(row, 'tc').map((cell, column) =>
        isOn(cell.attribs.vMerge)
          ? mergedText(above[column] ?? '')
          : (above[column] = paragraphLines(child(cell, 'txBody'), part).join('\n')),
      ),
    ),
  )
}

/** A chart stores a date as a count of days. */
function pointText(value: string, pattern: string): string {
  if (!value || !pattern || !isDateFormat(pattern)) return value
  const { year, month, day, hours } = getFormatDateInfo(pattern)
  const iso = year || month || day ? `yyyy-mm-dd${hours ? ' hh:mm' : ''}` : pattern
  return format(iso, Number(value), { throws: false, invalid: value, overflow: value }) || value
}

/** A chart keeps a copy of the numbers that it draws. */
function chartLines(chart: Element, collector: Collector): string[] {
  const points = (series: Element, ...roles: string[]): string[] => {
    const values: string[] = []
    const holder = roles.map((role) => child(series, role)).find(Boolean)
    const pattern = textOf(descendants(holder, 'formatCode')[0])
    for (const point of descendants(holder, 'pt'))
      values[Number(point.attribs.idx)] ??= pointText(textOf(point).trim(), pattern)
    return values
  }
  const title = textOf(descendants(child(chart, 'chart', 'title'), 't'))
  const lines = descendants(chart, 'ser').flatMap((series, n, all) => {
    const labels = rowText(['', ...points(series, 'cat', 'xVal')])
    const last = all[n - 1] && rowText(['', ...points(all[n - 1] ?? series, 'cat', 'xVal')])
    const values = points(series, 'val', 'yVal')
    const name = textOf(descendants(child(series, 'tx'), 'v')) || `Series ${n + 1}`
    return values.length === 0
      ? []
      : [labels === last ? '' : labels, rowText([name, ...values])].filter(Boolean)
  })
  if (lines.length === 0)
    return [collector.missing(`A chart${title && ` (${title})`} is not shown.`)]
  return [`[Chart${title && `: ${title}`}]`, ...lines]
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
})

/** A list's number in one of Word's styles. Other scripts get plain digits. */
export function numeral(count: number, style = ''): string {
  if (count < 1 || count > 9_999) return `${count}`
  let text = style === 'decimalZero' ? `${count}`.padStart(2, '0') : `${count}`
  if (style.endsWith('Letter'))
    text = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26))
  if (style.endsWith('Roman')) {
    text = ''
    for (const [letters, value] of ROMAN) for (; count >= value; count -= value) text += letters
  }
  return style.startsWith('upper') ? text.toUpperCase() : text
}
