// Finds TeX in Markdown. `maths-element.ts` typesets it.
import type { MarkdownIt, StateBlock, StateInline } from 'markdown-it'

const FORMS = [
  /\\\((.{1,2000}?)\\\)/,
  /\$\$(.{1,2000}?)\$\$/,
  // Without a sign, it is a pair of escaped brackets, as around a citation.
  /\\\[((?=[^\]]{0,200}[=^_*+<>]|\s*\\[a-z]).{1,2000}?)\\\]/,
  // Not a price, a variable of the shell or a code span.
  /\$(?![\s$]|\d[^$\n]{0,80} [a-z]{2,} )([^$`\n]{0,500}[^$`\s\\(/:])\$(?![\w{(])/,
]
const INLINE = new RegExp(FORMS.map(({ source }) => source).join('|'), 'sy')
const BLOCK_ENDS: Record<string, string> = { '\\[': '\\]', $$: '$$' }

function readInline(state: StateInline, silent: boolean): boolean {
  INLINE.lastIndex = state.pos
  const [whole, ...texts] = INLINE.exec(state.src) ?? []
  if (!whole || state.pos + whole.length > state.posMax) return false
  if (!silent) state.push('maths', '', 0).content = texts.find(Boolean) ?? ''
  state.pos += whole.length
  return true
}

/**
 * A block is one line, or opens with a line of its own. Like a fence it needs no end, so that text
 * which streams in never changes an earlier block.
 */
function readBlock(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string =>
    state.src
      .slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line])
      .trim()
  const close = BLOCK_ENDS[lineAt(first).slice(0, 2)]
  let text = lineAt(first).slice(2)
  if (!close || (text && text.indexOf(close) !== Math.max(0, text.length - 2))) return false
  if (silent) return true
  let line = first + 1
  for (; !text.endsWith(close) && line < end && lineAt(line); line++) text += `\n${lineAt(line)}`
  state.line = line
  const content = text.endsWith(close) ? text.slice(0, -2) : text
  Object.assign(state.push('maths', '', 0), { content, block: true, map: [first, line] })
  return true
}

export function maths(markdown: MarkdownIt): void {
  markdown.inline.ruler.before('escape', 'maths', readInline)
  markdown.block.ruler.before('table', 'maths', readBlock, { alt: ['paragraph'] })
  markdown.renderer.rules.maths = (tokens, index) => {
    const { content = '', block } = tokens[index] ?? {}
    const tex = markdown.utils.escapeHtml(content.trim())
    return `<zod-maths${block ? ' display tabindex="0"' : ''}>${tex}</zod-maths>`
  }
}
