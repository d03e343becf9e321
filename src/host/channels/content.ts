// What a message says, as Markdown and as lines of styled text. Each kind formats one of the two.
import { convert } from 'html-to-text'
import MarkdownIt, { type Token } from 'markdown-it'
import type { Card } from '@core/reply/cards'
import { cardAsMarkdown, fenced, markdownOf } from '@core/reply/transcript'
import type { Ask, ChannelMessage } from '@core/schema'
import { clip, oneLine, showInvisible } from '@core/util/text'

/** Some fifty messages on Discord. */
const MAX_LENGTH = 100_000
const MAX_DETAIL_LENGTH = 1_500

/** Raw HTML stays off, and a link can only lead to the web or to a mail address. */
export const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true })
markdown.validateLink = (href) => /^(https?:\/\/|mailto:)/i.test(href)
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false })

const HTML_AS_TEXT = {
  wordwrap: false as const,
  limits: { maxDepth: 50 },
  selectors: [
    { selector: 'img', format: 'skip' },
    { selector: 'table', format: 'dataTable' },
  ],
}

const OUTCOMES: Partial<Record<ChannelMessage['kind'], string>> = {
  failed: 'failed',
  paused: 'paused',
  budget: 'budget spent',
  waiting: 'waiting for you',
  silent: 'silent',
}

/** One line of plain text. Empty for a reply. */
export function titleOf({ kind, title }: ChannelMessage): string {
  const name = oneLine(title, 200)
  return OUTCOMES[kind] ? `${name} (${OUTCOMES[kind]})` : name
}

interface ContentOptions {
  /** False if the service has a field of its own for the title. */
  withTitle?: boolean
}

export function markdownOfMessage(
  message: ChannelMessage,
  { withTitle = true }: ContentOptions = {},
): string {
  const { notes = [], asks = [], runId, format } = message
  const title = titleOf(message)
  const text = clip(message.text, MAX_LENGTH)
  const write = { reply: markdownOutside, plain: literal, output: fenced }[format]
  const body = [
    ...notes.map(literal),
    ...(asks.length > 0 ? asks.flatMap(askAsMarkdown) : [text.trim() && write(text, '')]),
    text !== message.text && 'This is too long to send whole. The rest is in Zod.',
    asks.length > 0 &&
      `Answer in Zod's Inbox, or with \`zod approve ${runId}\` or \`zod reject ${runId}\`.`,
  ].filter(Boolean)
  const heading = withTitle && title ? [`# ${literal(title)}`] : []
  return [...heading, ...(body.length > 0 ? body : ['(No text.)'])].join('\n\n')
}

const markdownOutside = (reply: string): string => markdownOf(reply, { write: cardOutside })

const MARKS = { success: '✅', info: 'ℹ️', error: '❌' }

function cardOutside(card: Card): string {
  switch (card.kind) {
    case 'thinking':
    case 'suggestions':
      return ''
    case 'findings':
      return card.items.map(({ tone, text }) => `${MARKS[tone]} ${text}`).join('\n')
    case 'html':
      return literal(convert(card.text, HTML_AS_TEXT))
    default:
      return cardAsMarkdown(card)
  }
}

/** Markdown that reads as exactly this text, with its addresses as links. */
const literal = (text: string): string =>
  text
    .replace(/(https?:\/\/[^\s<>]*[^\s<>.,;:!?'")\]])|[!-/:-@[-`{-~]/g, (found, url?: string) =>
      url ? `<${url}>` : `\\${found}`,
    )
    // An indented paragraph would be code, in which the backslashes show.
    .replace(/^(?: {4}| {0,3}\t)[ \t]*(?=\S)/gm, (indent) => '&nbsp;'.repeat(indent.length))

/** The question, and what would be done, so that it can be answered without the app. */
function askAsMarkdown({ text, diff, arguments: given }: Ask): string[] {
  const fields = Object.entries(given).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  )
  const detail = showInvisible(diff ?? fields.join('\n'))
  const shown = clip(detail, MAX_DETAIL_LENGTH)
  return [
    literal(showInvisible(text)),
    shown && fenced(shown, diff ? 'diff' : ''),
    shown === detail ? '' : 'That is only the start. The Inbox in Zod shows all of it.',
  ]
}

export interface Span {
  text: string
  bold?: boolean
  italic?: boolean
  strike?: boolean
  code?: boolean
  href?: string
}

/** A line without spans is blank. List marks are text, and a heading is bold. */
export type Line = { spans: Span[]; quote?: boolean } | { code: string; language: string }

const BLANK: Line = { spans: [] }

export function linesOf(message: ChannelMessage, options?: ContentOptions): Line[] {
  const tokens = markdown.parse(markdownOfMessage(message, options), {})
  const lines: Line[] = []
  /** For each open list, the number of its next item, or null if it has bullets. */
  const lists: (number | null)[] = []
  let mark = ''
  let quotes = 0
  let table: Span[][][] | undefined

  function add(spans: Span[]): void {
    const indent = '   '.repeat(Math.max(0, lists.length - (mark ? 1 : 0)))
    const lead = indent + mark ? [{ text: indent + mark }] : []
    lines.push({ spans: [...lead, ...spans], quote: quotes > 0 })
    mark = ''
  }

  for (const [index, token] of tokens.entries()) {
    const { type, nesting, level } = token
    if (level === 0 && nesting >= 0 && lines.length > 0) lines.push(BLANK)
    if (type === 'bullet_list_open') lists.push(null)
    else if (type === 'ordered_list_open') lists.push(Number(token.attrGet('start') ?? 1))
    else if (type.endsWith('_list_close')) lists.pop()
    else if (type === 'list_item_open') {
      const number = lists.pop() ?? null
      lists.push(number === null ? null : number + 1)
      mark = number === null ? '• ' : `${number}. `
    } else if (token.tag === 'blockquote') quotes += nesting
    else if (type === 'hr') add([{ text: '———' }])
    else if (type === 'fence' || type === 'code_block') {
      const language = /^[\w+#-]{1,20}/.exec(token.info)?.[0] ?? ''
      if (token.content.trim()) lines.push({ code: token.content.replace(/\n$/, ''), language })
    } else if (type === 'table_open') table = []
    else if (type === 'tr_open') table?.push([])
    else if (type === 'table_close') {
      tableAsList(table ?? []).forEach(add)
      table = undefined
    } else if (type === 'inline') {
      const rows = spansOf(token, tokens[index - 1]?.type === 'heading_open')
      const [first] = rows[0] ?? []
      const box = mark && first && /^\[([ xX])\] /.exec(first.text)
      if (box) [mark, first.text] = [box[1] === ' ' ? '☐ ' : '☑ ', first.text.slice(4)]
      if (table) table.at(-1)?.push(rows.flat())
      else rows.forEach(add)
    }
  }
  return lines
}

/** Columns do not fit a phone, and a code block would lose the links. */
function tableAsList([header = [], ...rows]: Span[][][]): Span[][] {
  return (rows.length > 0 ? rows : [header]).map((cells) => [
    { text: '• ' },
    ...cells.flatMap((cell, column) => {
      if (column === 0) return cell.map((span) => ({ ...span, bold: true }))
      const label = rows.length > 0 ? (header[column] ?? []) : []
      const lead = label.length > 0 ? [...label, { text: ': ' }] : []
      return cell.length > 0 ? [{ text: ' · ' }, ...lead, ...cell] : []
    }),
  ])
}

const STYLES: Record<string, 'bold' | 'italic' | 'strike'> = {
  strong: 'bold',
  em: 'italic',
  s: 'strike',
}

/** A paragraph's lines. A link is one span, whatever styles its label has. */
export function spansOf({ children }: Token, isHeading: boolean): Span[][] {
  const rows: Span[][] = [[]]
  const style: Omit<Span, 'text'> = { bold: isHeading }
  let link: Span | undefined
  const add = (span: Span): void => void (span.text && rows.at(-1)?.push(span))

  for (const token of children ?? []) {
    const { type, tag, content } = token
    const name = STYLES[tag]
    if (type === 'link_open') link = { ...style, text: '', href: String(token.attrGet('href')) }
    else if (type === 'link_close' && link) {
      add(honest(link))
      link = undefined
    } else if (link) link.text += tag === 'br' ? ' ' : content
    else if (name) style[name] = token.nesting > 0 || (name === 'bold' && isHeading)
    else if (tag === 'br') rows.push([])
    // An image becomes a link: loading it would tell its server whatever the reply put in the address.
    else if (type === 'image')
      add(honest({ ...style, text: content || 'Image', href: String(token.attrGet('src')) }))
    else add({ ...style, text: content, code: type === 'code_inline' })
  }
  return rows
}

/** A label that is itself an address could name another site than the link leads to. */
const honest = (link: Span): Span =>
  /^\s*($|https?:\/\/|www\.)/i.test(link.text) ? { ...link, text: link.href ?? '' } : link
