import { isTag, isText, Text, type AnyNode, type Element } from 'domhandler'
import { compile, type FormatCallback } from 'html-to-text'
import { DomUtils } from 'htmlparser2'
import { mergedText, rowText, scriptText, struckText } from './marks'

export interface HtmlReading {
  /** Gives each link's address after its text, resolved against this one. */
  linksFrom?: URL
  /** Takes the navigation and the footer, which are then left out of the text. */
  onAside?(text: string): void
}

/** For HTML that has no address of its own. Its absolute links are still given. */
export const NO_BASE = new URL('about:blank')

const MAX_SPAN = 1_000
const HIDDEN = /display:\s*none|visibility:\s*hidden/i
const STRUCK_CLASS =
  /(?<!\S)(line-through|strike-?through|strike)(?!\S)|(?<![a-z])(was|old|compare-at)[-_]*price|price[-_]+(was|old)\b/i
const FLEX = /display:\s*(inline-)?(flex|grid)|(?<!\S)(d-|inline-)?flex(?!\S)/i
const RAISED = /vertical-align:\s*(super|top)|cents?\b|fraction|decimals?\b|\bsup/i

const SELECTORS = {
  skip: 'script style template svg title datalist rp annotation annotation-xml',
  raised: 'sup',
  lowered: 'sub',
  struck: 'del s strike',
  styled: '[hidden] [style] span[class] small[class] [class*=flex]',
  grid: 'table [role=table] [role=grid] [role=treegrid]',
  block:
    'tr td th caption dt dd figcaption summary details fieldset legend address noscript textarea',
  picture: 'img',
  embedded: 'iframe frame',
  control: 'input select',
  button: 'button',
  formula: 'math',
  around: 'nav footer [role=navigation]',
}

/** Formatters get the parser's own nodes, which the library's types describe only in part. */
const format =
  (
    write: (element: Element, reading: HtmlReading, ...rest: Rest) => string | undefined,
  ): FormatCallback =>
  (element, walk, builder) => {
    const { metadata } = builder as unknown as { metadata: HtmlReading }
    const walkNodes = (nodes: AnyNode[]): void => walk(nodes as never, builder)
    const text = write(element as unknown as Element, metadata, walkNodes, builder)
    if (text) builder.addInline(text)
  }
type Rest = [walk: (nodes: AnyNode[]) => void, builder: Parameters<FormatCallback>[2]]

const formatters = {
  raised: format((element, reading) => scriptText('^', inlineText(element.children, reading))),
  lowered: format((element, reading) => scriptText('_', inlineText(element.children, reading))),
  struck: format((element, reading) => struckText(inlineText(element.children, reading))),
  picture: format(({ attribs: { alt } }) => alt?.trim() && `[Image: ${alt.trim()}]`),
  embedded: format(({ attribs: { src } }, { linksFrom }) => {
    if (src) return ` [Embedded page, not read${linksFrom ? `: ${resolve(src, linksFrom)}` : ''}] `
  }),
  control: format(controlText),
  // A shop often shows that something is sold out only by disabling its button.
  button: format((element, _reading, walk, builder) => {
    builder.addInline(' ')
    walk(element.children)
    return 'disabled' in element.attribs ? ' (disabled) ' : ' '
  }),
  formula: format((element) => element.attribs.alttext ?? formulaText(element)),
  link: format((element, { linksFrom }, walk) => {
    walk(element.children)
    const href = element.attribs.href?.trim()
    if (!linksFrom || !href || /^(#|javascript:|data:)/i.test(href)) return
    const address = resolve(href, linksFrom)
    const words = DomUtils.textContent(element).trim()
    if (![address, address.replace(/^mailto:|\/$/g, '')].includes(words)) return ` [${address}]`
  }),
  styled: format((element, reading, walk, builder) => {
    spaceOutFlexItems(element)
    const look = takeLook(element)
    if (!look) return void walk([element])
    const marked = withLook(inlineText([element], reading), look)
    if (/^(span|a|b|i|em|strong|small|del|s)$/.test(element.name)) return marked
    addLines(builder, marked.split('\n'))
  }),
  grid: format((table, reading, walk, builder) => {
    const rows = descendants(table, isRow)
    if (isLayout(table, rows)) {
      builder.openBlock({ leadingLineBreaks: 1 })
      walk(table.children)
      return void builder.closeBlock({ trailingLineBreaks: 1 })
    }
    // Besides the caption, a browser also shows what was wrongly put between the rows.
    const lines = gridLines(rows, reading)
    for (const row of rows) row.children = []
    addLines(builder, [inlineText(table.children, reading).trim(), ...lines])
  }),
  around: format((element, reading, walk, builder) => {
    if (reading.onAside && !(element.name === 'footer' && isInContent(element)))
      return void reading.onAside(
        inlineText(element.children, { linksFrom: reading.linksFrom }).trim(),
      )
    builder.openBlock({ leadingLineBreaks: 1 })
    walk(element.children)
    builder.closeBlock({ trailingLineBreaks: 1 })
  }),
}

const convert = compile({
  wordwrap: false,
  // A page may go on after its closing body tag.
  baseElements: { selectors: [] },
  // By default it cuts a long text in silence. The limits of the job apply instead.
  limits: { maxDepth: 400, maxInputLength: Infinity, ellipsis: '[Nested too deeply to read.]' },
  formatters,
  selectors: [
    ...Object.entries(SELECTORS).flatMap(([format, selectors]) =>
      selectors.split(' ').map((selector) => ({
        selector,
        format,
        options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
      })),
    ),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({
      selector: `h${level}`,
      options: { uppercase: false },
    })),
    { selector: 'a', format: 'link' },
  ],
}) as (html: string, reading: HtmlReading) => string

/** The words of some HTML, with a line for each row of a table. */
export const htmlText = (html: string, reading: HtmlReading = {}): string =>
  convert(html, reading)
    .replace(/\n{3,}/g, '\n\n')
    .trim()

/** Keeps the spaces at both ends, which set it apart from its neighbours. */
function inlineText(nodes: AnyNode[], reading: HtmlReading): string {
  const plain = DomUtils.textContent(nodes)
  if (nodes.every(isText)) return plain.replace(/\s+/g, ' ')
  const text = htmlText(DomUtils.getOuterHTML(nodes), reading)
  return `${/^\s/.test(plain) ? ' ' : ''}${text}${/\s/.test(plain.slice(-1)) ? ' ' : ''}`
}

function addLines(builder: Rest[1], lines: string[]): void {
  const text = lines.filter(Boolean).join('\n')
  if (!text) return
  builder.openBlock({ leadingLineBreaks: 2, isPre: true })
  builder.addInline(text)
  builder.closeBlock({ trailingLineBreaks: 2 })
}

const resolve = (href: string, base: URL): string => URL.parse(href, base)?.href ?? href

type Look = 'hidden' | 'struck' | 'raised' | undefined

/** Hidden text is marked and not dropped, because a script may show it. */
function withLook(text: string, look: Look): string {
  if (look === 'hidden') return text.trim() && `[Hidden: ${text.trim()}]`
  if (look === 'raised') return scriptText('^', text)
  return look === 'struck' ? struckText(text) : text
}

/** What its style does to its meaning. Removes the attributes, so that it is then read as usual. */
function takeLook(element: Element): Look {
  const { hidden, style = '', class: names = '', ...rest } = element.attribs
  element.attribs = rest
  if (/^(script|style|template|svg|input)$/.test(element.name)) return undefined
  if (hidden !== undefined || HIDDEN.test(style)) return 'hidden'
  const isStruck = style.includes('line-through') || STRUCK_CLASS.test(names)
  if (isStruck && !/^(del|s|strike)$/.test(element.name)) return 'struck'
  // Shops set the cents in an element of their own, with no point before them.
  const { prev, name } = element
  if (!prev || !/^(span|small)$/.test(name) || !/^\d/.test(DomUtils.textContent(element))) return
  if (!/\d/.test(DomUtils.textContent(prev).slice(-1))) return
  return RAISED.test(`${style} ${names}`) ? 'raised' : undefined
}

/** A browser sets them side by side, so 2 and 19.99 are not 219.99. */
function spaceOutFlexItems(element: Element): void {
  const { style = '', class: names = '' } = element.attribs
  if (!FLEX.test(`${style} ${names}`)) return
  element.children = element.children.flatMap((child) => {
    if (!isTag(child) || !child.prev || child.name === 'sup') return child
    const { style = '', class: names = '' } = child.attribs
    const seam = DomUtils.textContent(child.prev).slice(-1) + DomUtils.textContent(child).charAt(0)
    const isGlued = /^[\p{L}\d][\p{L}\d]$/u.test(seam) && !RAISED.test(`${style} ${names}`)
    return isGlued ? [new Text(' '), child] : child
  })
}

function isInContent({ parent }: Element): boolean {
  if (!parent || !isTag(parent)) return false
  return /^(article|main|section|blockquote|figure|li)$/.test(parent.name) || isInContent(parent)
}

function controlText(element: Element): string | undefined {
  const { type = 'text', value, checked } = element.attribs
  if (element.name === 'select') {
    const options = DomUtils.getElementsByTagName('option', element).map((option) => {
      const state = ['selected', 'disabled'].find((name) => name in option.attribs)
      return `${DomUtils.textContent(option).trim()}${state ? ` (${state})` : ''}`
    })
    return ` [Choice: ${options.join(', ')}] `
  }
  if (/^(checkbox|radio)$/i.test(type)) return checked === undefined ? ' [ ] ' : ' [x] '
  return value && !/^(hidden|password)$/i.test(type) ? ` [${value}] ` : undefined
}

function formulaText(node: AnyNode): string {
  if (!isTag(node)) return DomUtils.textContent(node).trim()
  const parts = node.children.filter(
    (child) => !isTag(child) || !child.name.startsWith('annotation'),
  )
  const [first = '', ...rest] = parts.map(formulaText).filter(Boolean)
  if (node.name === 'mfrac') return `(${first})/(${rest.join('')})`
  if (node.name === 'msqrt') return `√(${first}${rest.join('')})`
  if (node.name === 'mroot') return `(${first})^(1/${rest.join('')})`
  const signs = { msup: '^', mover: '^', msub: '_', munder: '_', msubsup: '_^', munderover: '_^' }[
    node.name
  ]
  return (
    first +
    rest.map((part, n) => (signs ? scriptText(signs[n] === '_' ? '_' : '^', part) : part)).join('')
  )
}

const isRow = ({ name, attribs }: Element): boolean => name === 'tr' || attribs.role === 'row'
const isCell = ({ name, attribs }: Element): boolean =>
  /^t[dh]$/.test(name) || /^((grid)?cell|(column|row)header)$/.test(attribs.role ?? '')

/** The outermost elements under `parent` that pass the test. */
const descendants = (parent: Element, test: (element: Element) => boolean): Element[] =>
  parent.children
    .filter(isTag)
    .flatMap((child) => (test(child) ? [child] : descendants(child, test)))

/** Mail and old pages are laid out with tables, which hold the whole text and other tables. */
function isLayout(table: Element, rows: Element[]): boolean {
  const cells = rows.map((row) => descendants(row, isCell))
  if (cells.every(({ length }) => length < 2)) return true
  if (cells.flat().some(({ name }) => name === 'th')) return false
  const inner = DomUtils.getElementsByTagName('table', table.children)
  const lengthOf = (element: Element): number => DomUtils.textContent(element).length
  return inner.some((each) => lengthOf(each) > lengthOf(table) / 2)
}

function gridLines(rows: Element[], reading: HtmlReading): string[] {
  const above: ({ text: string; rowsLeft: number; group: unknown } | undefined)[] = []
  return rows.map((row) => {
    const texts = above.map((cell) =>
      cell && cell.group === row.parent && cell.rowsLeft-- > 0 ? cell.text : undefined,
    )
    let column = 0
    for (const cell of descendants(row, isCell)) {
      const span = (name: string): number => {
        const count = parseInt(cell.attribs[name] ?? cell.attribs[`aria-${name}`] ?? '')
        return count === 0 && name === 'rowspan' ? Infinity : Math.max(1, count || 1)
      }
      const words = inlineText(cell.children, reading).trim()
      const text = withLook(words, takeLook(cell))
      while (texts[column] !== undefined) column++
      for (let n = 0; n < Math.min(span('colspan'), MAX_SPAN); n++, column++) {
        texts[column] = n === 0 ? text : ''
        if (span('rowspan') > 1)
          above[column] = {
            text: n === 0 ? mergedText(text) : '',
            rowsLeft: span('rowspan') - 1,
            group: row.parent,
          }
      }
    }
    return withLook(rowText(texts), takeLook(row))
  })
}
