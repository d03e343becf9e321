// Finds TeX in Markdown. `maths-element.ts` typesets it.
import type { MarkdownIt, StateBlock, StateInline } from 'markdown-it'

/** A price is not maths: a closing `$` follows no space, and comes before no digit. */
const INLINE =
  /\\\((.{1,2000}?)\\\)|\$\$(.{1,2000}?)\$\$|\$(?![\s$])([^$\n]{0,500}[^$\s\\(])\$(?!\w)/sy
const BLOCK_ENDS: Record<string, string> = { '\\[': '\\]', $$: '$$' }
const MAX_BLOCK_LINES = 100

function readInline(state: StateInline, silent: boolean): boolean {
  INLINE.lastIndex = state.pos
  const [whole, ...texts] = INLINE.exec(state.src) ?? []
  if (!whole || state.pos + whole.length > state.posMax) return false
  if (!silent) state.push('maths', '', 0).content = texts.find(Boolean) ?? ''
  state.pos += whole.length
  return true
}

/** A block ends before any blank line, so text that streams in never changes an earlier block. */
function readBlock(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number): string =>
    state.src
      .slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line])
      .trim()
  const close = BLOCK_ENDS[lineAt(first).slice(0, 2)]
  if (!close) return false
  let text = ''
  for (let line = first; line < Math.min(end, first + MAX_BLOCK_LINES) && lineAt(line); line++) {
    text += `${lineAt(line)}\n`
    const closesAt = text.indexOf(close, 2)
    if (closesAt < 0) continue
    if (text.slice(closesAt + 2).trim()) return false
    if (silent) return true
    state.line = line + 1
    const token = state.push('maths', '', 0)
    Object.assign(token, { content: text.slice(2, closesAt), block: true, map: [first, line + 1] })
    return true
  }
  return false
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
