// Mammoth reads the body, its tables, notes and comments. What it would drop, such as headers,
// list numbers and equations, is first written into the body as plain text.
import type { Element } from 'domhandler'
import mammoth from 'mammoth'
import { escapeMarkup } from '@core/util/text'
import type { Collector, Reader } from './collector'
import { htmlText, NO_BASE } from './html'
import { struckText } from './marks'
import {
  attribute,
  child,
  children,
  descendants,
  drawingLines,
  equationText,
  isOn,
  localName,
  numeral,
  pictureMark,
  readPackage,
  relatedPart,
  relationsPath,
  targetOf,
  textOf,
  type Package,
  type Part,
} from './office'

/** Elements that only wrap runs, and that Mammoth would drop with their content. */
const WRAPPERS = /<(\/?)w:(fldSimple|dir|bdo)\b/g
/** Of what Mammoth does not know, these hold content. */
const LOST = /unrecognised element was ignored: .*\b(altChunk|subDoc|ruby|contentPart|OLEObject)$/

const EMUS_PER_INCH = 914_400

const run = (text: string): string => `<w:r>${words(text)}</w:r>`
const words = (text: string): string =>
  text
    .split('\n')
    .map((line) => `<w:t xml:space="preserve">${escapeMarkup(line)}</w:t>`)
    .join('<w:br/>')

export const readDocx: Reader = (source, collector) =>
  readPackage(source, 'docx', async (office) => {
    const { zip, main } = office
    const nextLabel = await createNumbering(office)
    const prepare = (part: Part): Promise<string> => spellOut(part, office, nextLabel, collector)
    const body = await prepare(main)
    const { header, footer } = await marginsOf(office, prepare)
    zip.file(
      main.path,
      body
        .replace(/<w:body\b[^>]*>/, (tag) => tag + header)
        .replace('</w:body>', (tag) => footer + tag),
    )
    for (const kind of ['footnotes', 'endnotes', 'comments']) {
      const part = await relatedPart(office, main, kind)
      if (part) zip.file(part.path, await prepare(part))
    }

    const marks: string[] = []
    const convertImage = mammoth.images.imgElement(async (image) => {
      const mark = pictureMark(collector, (image as { altText?: string }).altText, () =>
        image.readAsBuffer(),
      )
      return { src: `${marks.push(mark) - 1}` }
    })
    const { value, messages } = await mammoth.convertToHtml(
      { buffer: await zip.generateAsync({ type: 'nodebuffer' }) },
      // The default styles would make lists, which start again at 1 after each interruption.
      {
        convertImage,
        includeDefaultStyleMap: false,
        includeEmbeddedStyleMap: false,
        styleMap: 'comment-reference => span',
      },
    )
    const html = value
      .replace(/<img [^>]*\bsrc="(\d+)"[^>]*>/g, (_, n: string) =>
        escapeMarkup(marks[Number(n)] ?? ''),
      )
      .replace(/ ?<a href="#[^"]*">↑<\/a>/g, '')
      .replace('<ol><li id=', '<p>[Footnotes and endnotes]</p>$&')
      // With a header row, Mammoth splits the table, and a merged cell could not reach across.
      .replace(/<\/?t(head|body)>/g, '')
    const lost = messages.some(({ type, message }) => type === 'error' || LOST.test(message))
    return [
      htmlText(html, { linksFrom: NO_BASE }),
      lost && collector.missing('An embedded part could not be read.'),
    ]
      .filter(Boolean)
      .join('\n\n')
  })

/** The part's XML, with plain text in place of what Mammoth does not read. */
async function spellOut(
  part: Part,
  office: Package,
  nextLabel: (paragraph: Element) => string,
  collector: Collector,
): Promise<string> {
  const pieces: string[] = []
  let done = 0
  const replace = (from: number, to: number, xml: string): void => {
    pieces.push(part.xml.slice(done, from), xml)
    done = to
  }
  const startOf = (element: Element): number => part.xml.indexOf('<', element.startIndex ?? 0)
  const endOf = (element: Element): number => (element.endIndex ?? 0) + 1

  async function replacement(element: Element): Promise<string | undefined> {
    const name = localName(element.name)
    if (name === 'oMath' || name === 'oMathPara') return run(equationText(element))
    if (name === 'cr' || name === 'ptab') return name === 'cr' ? '<w:br/>' : '<w:tab/>'
    if (name === 'dstrike') return `<w:strike w:val="${attribute(element) ?? 'true'}"/>`
    if (name === 'del' && element.children.length > 0)
      return run(struckText(textOf(descendants(element, 'delText'))))
    const vanish = name === 'r' && child(element, 'rPr', 'vanish')
    const hidden = vanish && isOn(attribute(vanish) ?? 'true') && textOf(children(element, 't'))
    if (hidden) return run(`[Hidden: ${hidden}]`)
    const watermark =
      name === 'pict' && attribute(descendants(element, 'textpath').at(-1), 'string')
    if (watermark) return words(`[Watermark: ${watermark}]`)
    // Sending a letterhead's logo would flag every run of a model that takes no images.
    const isLogo =
      name === 'drawing' && /:(hdr|ftr)$/.test(part.root.name) && isSmallPicture(element)
    if (isLogo)
      return words(collector.missing('A small picture in a header or footer is not shown.'))
    const isFigure =
      name === 'drawing' &&
      ['chart', 'relIds'].some((kind) => descendants(element, kind).length > 0)
    if (isFigure)
      return words(`\n${(await drawingLines(element, part, office, collector)).join('\n')}\n`)
  }

  async function visit(element: Element): Promise<void> {
    const xml = await replacement(element)
    if (xml !== undefined) return replace(startOf(element), endOf(element), xml)
    const name = localName(element.name)
    // Mammoth reads the other half, which says the same.
    if (name === 'Choice') return
    const label = name === 'p' ? nextLabel(element) : ''
    for (const each of children(element)) {
      await visit(each)
      const skipped =
        localName(each.name) === 'trPr' && Number(attribute(child(each, 'gridBefore')))
      if (skipped)
        replace(endOf(each), endOf(each), '<w:tc><w:p/></w:tc>'.repeat(Math.min(skipped, 63)))
      if (label && localName(each.name) === 'pPr')
        replace(endOf(each), endOf(each), run(`${label} `))
    }
  }

  await visit(part.root)
  return (pieces.join('') + part.xml.slice(done)).replace(WRAPPERS, '<$1w:smartTag')
}

function isSmallPicture(drawing: Element): boolean {
  const { cx, cy } = descendants(drawing, 'extent')[0]?.attribs ?? {}
  return descendants(drawing, 'blip').length > 0 && Number(cx) * Number(cy) < 4 * EMUS_PER_INCH ** 2
}

/** Each header and footer that is shown, once, as XML for the body. Their links move with them. */
async function marginsOf(
  office: Package,
  prepare: (part: Part) => Promise<string>,
): Promise<Record<'header' | 'footer', string>> {
  const { main, zip } = office
  const margins = { header: '', footer: '' }
  const settings = await relatedPart(office, main, 'settings')
  const seen = new Set<string>()
  let relations = ''
  for (const reference of descendants(main.root, 'sectPr').flatMap((section) =>
    children(section),
  )) {
    const kind = (['header', 'footer'] as const).find(
      (each) => localName(reference.name) === `${each}Reference`,
    )
    const path = targetOf(main, attribute(reference, 'id'))
    if (!kind || !path) continue
    const pages = attribute(reference, 'type')
    if (pages === 'first' && !child(reference.parent as Element, 'titlePg')) continue
    if (pages === 'even' && !child(settings?.root, 'evenAndOddHeaders')) continue
    const part = await office.part(path)
    const text = textOf(part.root).trim()
    if ((!text && !/<w:(drawing|pict)\b/.test(part.xml)) || seen.has(kind + (text || path)))
      continue
    const prefix = `margin${seen.add(kind + (text || path)).size}`
    const xml = (await prepare(part))
      .slice(part.xml.indexOf(`<${part.root.name}`))
      .replace(/<(\/?)w:(hdr|ftr)\b/g, '<$1w:customXml')
      .replace(/ r:(id|embed)="/g, `$&${prefix}`)
    margins[kind] += `<w:p>${run(kind === 'header' ? '[Header]' : '[Footer]')}</w:p>${xml}`
    const own = await zip.file(relationsPath(path))?.async('string')
    relations += (own?.match(/<Relationship\s[^>]*\/>/g) ?? [])
      .join('')
      .replaceAll(' Id="', ` Id="${prefix}`)
  }
  if (margins.header) margins.header += `<w:p>${run('[Body]')}</w:p>`
  const mainRelations = await zip.file(relationsPath(main.path))?.async('string')
  if (mainRelations)
    zip.file(
      relationsPath(main.path),
      mainRelations.replace('</Relationships>', (tag) => relations + tag),
    )
  return margins
}

/** Word stores no list numbers. Called for each paragraph in turn, this counts as Word does. */
async function createNumbering(office: Package): Promise<(paragraph: Element) => string> {
  const numbering = (await relatedPart(office, office.main, 'numbering'))?.root
  const byId = (
    root: Element | undefined,
    name: string,
    key: string,
  ): Map<string | undefined, Element> =>
    new Map(children(root, name).map((element) => [attribute(element, key), element]))
  const styles = byId((await relatedPart(office, office.main, 'styles'))?.root, 'style', 'styleId')
  const lists = byId(numbering, 'num', 'numId')
  const definitions = byId(numbering, 'abstractNum', 'abstractNumId')
  const counters = new Map<Element, number[]>()
  const restarted = new Set<Element>()

  /** From the paragraph, or else its style, or the style which that is based on. */
  function setting(holder: Element | undefined, name: string, depth = 0): string | undefined {
    if (!holder || depth > 20) return undefined
    const parent = styles.get(
      attribute(child(holder, 'pPr', 'pStyle') ?? child(holder, 'basedOn')) ?? '',
    )
    return attribute(child(holder, 'pPr', 'numPr', name)) ?? setting(parent, name, depth + 1)
  }
  const definitionOf = (list: Element | undefined): Element | undefined =>
    definitions.get(attribute(child(list, 'abstractNumId')))
  const atLevel = (parent: Element | undefined, name: string, level: number): Element | undefined =>
    children(parent, name).find((each) => attribute(each, 'ilvl') === `${level}`)

  return (paragraph) => {
    const list = lists.get(setting(paragraph, 'numId'))
    const own = definitionOf(list)
    const linked = styles.get(attribute(child(own, 'numStyleLink')) ?? '')
    const definition = linked ? definitionOf(lists.get(setting(linked, 'numId'))) : own
    if (!list || !definition) return ''
    const style = attribute(child(paragraph, 'pPr', 'pStyle'))
    const ofStyle = children(definition, 'lvl').find(
      (each) => style && attribute(child(each, 'pStyle')) === style,
    )
    const level = Math.min(8, Number(setting(paragraph, 'ilvl') ?? attribute(ofStyle, 'ilvl')) || 0)
    const option = (n: number, name: string): Element | undefined =>
      child(child(atLevel(list, 'lvlOverride', n), 'lvl') ?? atLevel(definition, 'lvl', n), name)
    const start = (n: number): number => Number(attribute(option(n, 'start')) ?? 0)

    const counts = counters.get(definition) ?? []
    counters.set(definition, counts)
    for (let n = 0; n < level; n++) counts[n] ??= start(n)
    const restart = child(atLevel(list, 'lvlOverride', level), 'startOverride')
    counts[level] =
      restart && !restarted.has(restart)
        ? Number(attribute(restart))
        : (counts[level] ?? start(level) - 1) + 1
    if (restart) restarted.add(restart)
    for (let n = level + 1; n < counts.length; n++)
      if (attribute(option(n, 'lvlRestart')) !== '0') counts[n] = start(n) - 1

    if (attribute(option(level, 'numFmt')) === 'bullet') return '-'.repeat(level + 1)
    return (attribute(option(level, 'lvlText')) ?? '').replace(/%(\d)/g, (_, digit: string) => {
      const n = Number(digit) - 1
      const format = option(level, 'isLgl') ? 'decimal' : attribute(option(n, 'numFmt'))
      return format === 'none' ? '' : numeral(Math.max(counts[n] ?? 0, start(n)), format)
    })
  }
}
