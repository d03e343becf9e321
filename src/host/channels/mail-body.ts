// A message as the two parts of a mail.
import type { Token } from 'markdown-it'
import type { ChannelMessage } from '@core/schema'
import { escapeMarkup } from '@core/util/text'
import { linesOf, markdown, markdownOfMessage, spansOf, type Span } from './content'
import { PLAIN, split } from './split'

const HAIRLINE = '1px solid #8884'
const MONO = 'font:13px/1.5 ui-monospace,Menlo,Consolas,monospace'
const CELL = `padding:6px 16px 6px 0;border-bottom:${HAIRLINE};text-align:left;vertical-align:top`
const LIST = 'margin:0 0 12px;padding-left:22px'

/** Many mail readers drop style sheets. The greys are translucent, so that they suit a dark theme too. */
const STYLES: Record<string, string> = {
  h1: 'margin:0 0 16px;font-size:20px;line-height:1.3',
  h2: 'margin:20px 0 8px;font-size:17px',
  h3: 'margin:16px 0 8px;font-size:15px',
  p: 'margin:0 0 12px',
  ul: LIST,
  ol: LIST,
  blockquote: 'margin:0 0 12px;padding-left:12px;border-left:3px solid #8886',
  hr: `margin:20px 0;border:0;border-top:${HAIRLINE}`,
  table: 'margin:0 0 16px;border-collapse:collapse;font:inherit',
  th: CELL,
  td: CELL,
}
const BODY = `max-width:640px;margin:0 auto;padding:16px;font:15px/1.55 system-ui,'Segoe UI',Roboto,sans-serif;overflow-wrap:break-word`
const PRE = `margin:0 0 12px;padding:10px 12px;border-radius:6px;background:#8882;white-space:pre-wrap;${MONO}`
const CODE = `padding:1px 4px;border-radius:4px;background:#8882;${MONO}`

export function htmlOf(message: ChannelMessage): string {
  const tokens = markdown.parse(markdownOfMessage(message), {})
  const body = tokens.map(blockHtml).join('')
  return `<!doctype html>
<html><head><meta name="viewport" content="width=device-width,initial-scale=1"><meta name="color-scheme" content="light dark"></head>
<body><div style="${BODY}">${body}</div></body></html>`
}

/** A checklist's item is three tokens: its start, its paragraph's start and its text. */
const isCheckItem = (tokens: Token[], index: number): boolean =>
  tokens[index]?.type === 'list_item_open' &&
  /^\[[ x]\] /i.test(tokens[index + 2]?.children?.[0]?.content ?? '')

function blockHtml(token: Token, index: number, tokens: Token[]): string {
  const { type, tag, nesting, content, hidden } = token
  if (hidden) return ''
  if (type === 'fence' || type === 'code_block')
    return `<pre style="${PRE}">${escapeMarkup(content.trimEnd())}</pre>\n`
  if (type === 'inline') {
    const html = spansOf(token, false)
      .map((row) => row.map(spanHtml).join(''))
      .join('<br>\n')
    if (!isCheckItem(tokens, index - 2)) return html
    return html.replace(/^\[ \] /, '☐ ').replace(/^\[x\] /i, '☑ ')
  }
  if (nesting < 0) return `</${tag}>\n`
  if (isCheckItem(tokens, index)) return '<li style="margin-left:-18px;list-style:none">'
  // The only attributes are a list's start and a column's alignment.
  const style = [STYLES[tag], token.attrGet('style')].filter(Boolean).join(';')
  const start = token.attrGet('start')
  return `<${tag}${start ? ` start="${start}"` : ''}${style && ` style="${style}"`}>`
}

function spanHtml({ text, bold, italic, strike, code, href }: Span): string {
  let html = escapeMarkup(text)
  if (code) html = `<code style="${CODE}">${html}</code>`
  if (href) html = `<a href="${markdown.utils.escapeHtml(href)}">${html}</a>`
  for (const tag of [bold && 'b', italic && 'i', strike && 's'])
    if (tag) html = `<${tag}>${html}</${tag}>`
  return html
}

export const textOf = (message: ChannelMessage): string => split(linesOf(message), PLAIN).join('\n')
