import MarkdownIt, { type Env, type Token } from 'markdown-it'
import { isOutsideLink, OPEN_OUTSIDE } from './links'

// Raw HTML stays off, so every tag in the output is one that markdown-it wrote itself.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true })
markdown.validateLink = isOutsideLink
// `notes.md` and `setup.py` are file names far more often than they are sites.
markdown.linkify.set({ fuzzyLink: false })

const { escapeHtml } = markdown.utils

function openLink(href: unknown): string {
  const attributes = Object.entries({ href, ...OPEN_OUTSIDE, title: href })
  return `<a ${attributes.map(([name, value]) => `${name}="${escapeHtml(String(value))}"`).join(' ')}>`
}

markdown.renderer.rules.link_open = (tokens, index) => openLink(tokens[index]?.attrGet('href'))
// An image becomes a link: loading it would tell its server whatever the reply put in the address.
markdown.renderer.rules.image = (tokens, index) => {
  const image = tokens[index]
  return `${openLink(image?.attrGet('src'))}${escapeHtml(image?.content || 'Image')}</a>`
}

const TASK_BOX = /(<li>(?:\n<p>)?)\[([ xX])\] /g

type Block = { html: string } | { code: string; language: string }

export const renderInline = (text: string): string => markdown.renderInline(text)

/**
 * Gives a function that renders a text as it grows. All but the last two top-level blocks are
 * settled: they are not parsed again, and come back as the same objects.
 */
export function createMarkdownReader(): (text: string) => Block[] {
  let settled: Block[] = []
  let settledText = ''

  return function read(text) {
    if (!text.startsWith(settledText)) [settled, settledText] = [[], '']
    const tail = text.slice(settledText.length)
    const env: Env = {}
    const groups = topLevel(markdown.parse(tail, env))

    // A link's definition may follow its use, so a text that has one is always read whole.
    const defines = Object.keys(env.references ?? {}).length > 0
    if (defines && settledText !== '') {
      settled = []
      settledText = ''
      return read(text)
    }
    const blocks = groups.map((tokens) => toBlock(tokens, env))

    // Two, because a half-written `2` is a paragraph until its full stop joins it to the list above.
    const firstOpenLine = groups.at(-2)?.[0]?.map?.[0]
    if (defines || !firstOpenLine) return [...settled, ...blocks]
    settled.push(...blocks.slice(0, -2))
    settledText = text.slice(0, settledText.length + offsetOfLine(tail, firstOpenLine))
    return [...settled, ...blocks.slice(-2)]
  }
}

function topLevel(tokens: Token[]): Token[][] {
  const groups: Token[][] = []
  for (const token of tokens) {
    if (token.level === 0 && token.nesting >= 0) groups.push([])
    groups.at(-1)?.push(token)
  }
  return groups
}

function toBlock(tokens: Token[], env: Env): Block {
  const [first] = tokens
  if (first?.type === 'fence')
    return { code: first.content.replace(/\n$/, ''), language: first.info.trim() }
  const html = markdown.renderer.render(tokens, markdown.options, env)
  return {
    html: html.replace(
      TASK_BOX,
      (_, item: string, tick: string) => `${item}${tick === ' ' ? '☐' : '☑'} `,
    ),
  }
}

function offsetOfLine(text: string, line: number): number {
  const lineEnd = /\r\n?|\n/g
  for (let passed = 0; passed < line; passed++) lineEnd.exec(text)
  return lineEnd.lastIndex
}
