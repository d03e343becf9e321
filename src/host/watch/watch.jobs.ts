import { InputError } from '@core/util/errors'
import { needsScripts, pageText, selectedText } from '../readers/page'
import type * as Legacy from './legacy-text'
import type { Content } from './values'

export { feedItems } from '../readers/pages.jobs'
export { compare } from './compare'

export const legacyText: (
  ...input: Parameters<typeof Legacy.legacyText>
) => Promise<string> = async (...input) => (await import('./legacy-text')).legacyText(...input)

interface PageOptions {
  selector?: string
  /** Without it links are left out, since they often carry tokens that differ on each visit. */
  linksFrom?: string
  notes: string[]
  /** What to say of a page that shows its content only once its scripts have run. */
  ifUndrawn?: string
}

export async function pageContent(html: string, options: PageOptions): Promise<Content> {
  const { selector, linksFrom, ifUndrawn } = options
  const notesFor = (text: string): string[] =>
    ifUndrawn && needsScripts(html, text) ? [...options.notes, ifUndrawn] : options.notes
  try {
    const text = await (selector ? selectedText(html, selector) : pageText(html, linksFrom))
    // A selected part is nearly always short, which says nothing about the page.
    const isFilled = selector && text && !/^loading\W*$/i.test(text)
    return { kind: 'text', text, notes: isFilled ? options.notes : notesFor(text) }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    throw new InputError([error.message, ...notesFor(await pageText(html))].join(' '))
  }
}
