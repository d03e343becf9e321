import { escapeMarkup } from '@core/util/text'
import type { Span } from '../content'
import { PLAIN, type Markup } from '../split'

/** Of Telegram's 4,096 characters, the rest is for the outcome that is added to an approval. */
const LIMIT = 3_900
/** Telegram keeps a hundred entities of a message, and drops the rest in silence. */
const SIZE_OF_ENTITY = LIMIT / 90

/**
 * Telegram finds mentions and commands by itself, anywhere but in code and links. A sign at the end
 * counts too, because the next span could complete it.
 */
const MENTION_OR_COMMAND =
  /((?<![\p{L}\p{N}_])@(?:\w+|$)|(?<![\p{L}\p{N}_/<>])\/(?:[\p{L}\p{N}_./@-]*[\p{L}\p{N}_]|$))/u

const tag = (name: string, html: string): string => `<${name}>${html}</${name}>`

const inert = (text: string): string =>
  text
    .split(MENTION_OR_COMMAND)
    .map((piece, index) => (index % 2 ? tag('code', escapeMarkup(piece)) : escapeMarkup(piece)))
    .join('')

/** Telegram drops a link to a mail address, or to a host with no dot, and keeps only its label. */
const isLinkable = (href: string): boolean => /^https?:\/\/[^/?#]+\.[^/?#]/i.test(href)

function span(given: Span): string {
  const { text, bold, italic, strike, code, href } = given
  if (code) return tag('code', escapeMarkup(text))
  const html =
    href && isLinkable(href)
      ? `<a href="${escapeMarkup(href).replaceAll('"', '&quot;')}">${escapeMarkup(text)}</a>`
      : inert(PLAIN.span(given))
  const styles = [bold && 'b', italic && 'i', strike && 's']
  return styles.reduce<string>((inner, name) => (name ? tag(name, inner) : inner), html)
}

export const HTML: Markup = {
  limit: LIMIT,
  sizeOf: (html) => Math.max(html.length, (html.split('</').length - 1) * SIZE_OF_ENTITY),
  span,
  code(text, language) {
    const code = escapeMarkup(text)
    return tag('pre', language ? `<code class="language-${language}">${code}</code>` : code)
  },
  quote: (line) => tag('blockquote', line),
}

/** A preview would fetch an address that a model wrote, with whatever it put in there. */
export const asHtml = (html: string) =>
  ({
    text: html.replaceAll('</blockquote>\n<blockquote>', '\n').replace(/\p{Surrogate}/gu, '\ufffd'),
    parse_mode: 'HTML',
    link_preview_options: { is_disabled: true },
  }) as const
