import { InputError } from '@core/util/errors'
import { htmlText } from './html'

/** With `address`, it gives the links too, and the navigation and the footer after the content. */
export async function pageText(source: string, address?: string): Promise<string> {
  const html = await withStreamedParts(source)
  const head = html.slice(0, /<(body|svg)\b/i.exec(html)?.index)
  const title = htmlText(/<title\b[^>]*>([^<]*)/i.exec(head)?.[1] ?? '')
  const aside: string[] = []
  const linksFrom = address === undefined ? undefined : baseOf(head, address)
  const body = htmlText(html, { linksFrom, onAside: (text) => aside.push(text) })
  const around = aside.filter(Boolean).join('\n')
  const refresh = /<meta\b[^<>]*\bcontent=["']\s*\d+\s*[;,]\s*url\s*=\s*'?([^"'>]+)/i.exec(
    head,
  )?.[1]
  const next = linksFrom && refresh && URL.parse(htmlText(refresh), linksFrom)
  return [
    title,
    next && `[The page leads on to ${next.href}]`,
    body,
    linksFrom && around && `[Navigation and footer]\n${around}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}

export async function selectedText(source: string, selector: string): Promise<string> {
  const { document } = (await import('linkedom')).parseHTML(await withStreamedParts(source))
  let matches: Element[]
  try {
    matches = [...document.querySelectorAll(selector)]
  } catch {
    throw new InputError(`"${selector}" is not a CSS selector.`)
  }
  if (matches.length === 0) throw new InputError(`Nothing on the page matches "${selector}".`)
  // Rows keep their columns only inside a table.
  const wrapper = matches.every(({ tagName }) => /^T(R|BODY|HEAD|FOOT)$/.test(tagName))
    ? 'table'
    : 'div'
  const parts = matches.map(({ outerHTML }) => `<div>${outerHTML}</div>`)
  return htmlText(`<${wrapper}>${parts.join('')}</${wrapper}>`)
}

/** Whether it has scripts and little text, and says so or has an empty place for an app. */
export function needsScripts(html: string, text: string): boolean {
  if (!/<script\b/i.test(html)) return false
  const asks = /\b(enable|requires?|turn on) javascript|^loading\W*$/im.test(text)
  const hasEmptyRoot = /<(div|main)[^<>]* id=["']?(root|app|__next|__nuxt)\b[^<>]*>\s*<\//i.test(
    html,
  )
  return !text || (text.length < 1_000 && (asks || hasEmptyRoot))
}

function baseOf(head: string, address: string): URL {
  const href = /<base\b[^<>]*\bhref\s*=\s*["']?([^"'\s>]+)/i.exec(head)?.[1]
  return URL.parse(htmlText(href ?? ''), address) ?? new URL(address)
}

/** React sends slow parts last and hidden, each with a script that puts it in place of a fallback. */
async function withStreamedParts(html: string): Promise<string> {
  const moves = [...html.matchAll(/\$R([CRS])\("([^"]+)","([^"]+)"/g)]
  if (moves.length === 0) return html
  const { document } = (await import('linkedom')).parseHTML(html)
  const byId = new Map([...document.querySelectorAll('[id]')].map((each) => [each.id, each]))
  for (const [, kind, first = '', second = ''] of moves) {
    const [place, part] = (kind === 'S' ? [second, first] : [first, second]).map((id) =>
      byId.get(id),
    )
    if (!place || !part) continue
    if (kind !== 'S') removeFallback(place)
    place.replaceWith(...part.childNodes)
    part.remove()
  }
  return document.toString()
}

/** It runs from the placeholder to the comment that closes it, and can hold further ones. */
function removeFallback(place: Element): void {
  for (let depth = 0, node = place.nextSibling; node; node = place.nextSibling) {
    const comment = node.nodeType === node.COMMENT_NODE ? node.textContent : ''
    if (comment?.startsWith('$')) depth++
    if (comment === '/$' && depth-- === 0) return
    node.remove()
  }
}
