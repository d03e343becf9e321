import MarkdownIt, { type Env } from 'markdown-it'
import { isOutsideLink, OPEN_OUTSIDE } from './links'
import { partsOf, type Part } from './markdown-parts'
import { maths } from './maths'

// Raw HTML stays off, so every tag in the output is one that markdown-it wrote itself.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).use(maths)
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
// A wide table scrolls inside itself, which a keyboard must be able to do too.
markdown.renderer.rules.table_open = () => '<table tabindex="0">'

const TASK_BOX = /(<li>(?:\n<p>)?)\[([ xX])\] /g

type Block = { html: string; continues?: boolean } | { code: string; language: string }

interface Settled {
  blocks: Block[]
  text: string
  /** The number of the item that follows, when `text` ends inside a list. */
  nextItem?: number
}

const NOTHING_SETTLED: Settled = { blocks: [], text: '' }

export const renderInline = (text: string): string => markdown.renderInline(text)

/**
 * Returns a function that renders a text as it grows. All but the last two parts are settled: they
 * are not parsed again, and come back as the same objects.
 */
export function createMarkdownReader(): (text: string) => Block[] {
  let settled = NOTHING_SETTLED

  return function read(text) {
    if (!text.startsWith(settled.text)) settled = NOTHING_SETTLED
    const tail = text.slice(settled.text.length)
    const env: Env = {}
    const parts = partsOf(markdown.parse(tail, env), settled.nextItem)

    // A link's definition may follow its use, so a text that has one is always read whole.
    const defines = Object.keys(env.references ?? {}).length > 0
    if (defines && settled !== NOTHING_SETTLED) {
      settled = NOTHING_SETTLED
      return read(text)
    }
    const blocks = [...settled.blocks, ...parts.map((part) => toBlock(part, env))]

    // Two, because a half-written `2` is a paragraph until its full stop joins it to the list above.
    const firstOpen = parts.at(-2)
    if (!defines && firstOpen?.line) {
      settled = {
        blocks: blocks.slice(0, -2),
        text: text.slice(0, settled.text.length + offsetOfLine(tail, firstOpen.line)),
        nextItem: firstOpen.continuesAt,
      }
    }
    return blocks
  }
}

function toBlock({ tokens, continuesAt }: Part, env: Env): Block {
  const [first] = tokens
  if (first?.type === 'fence')
    return { code: first.content.replace(/\n$/, ''), language: first.info.trim() }
  if (first?.tag === 'ol' && continuesAt !== undefined) first.attrSet('start', String(continuesAt))
  const html = markdown.renderer.render(tokens, markdown.options, env)
  return {
    html: html.replace(
      TASK_BOX,
      (_, item: string, tick: string) => `${item}${tick === ' ' ? '☐' : '☑'} `,
    ),
    continues: continuesAt !== undefined,
  }
}

function offsetOfLine(text: string, line: number): number {
  const lineEnd = /\r\n?|\n/g
  for (let passed = 0; passed < line; passed++) lineEnd.exec(text)
  return lineEnd.lastIndex
}
