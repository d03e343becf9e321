import createPurifier from 'dompurify'
import { isOutsideLink, OPEN_OUTSIDE } from './links'

const purifier = createPurifier()

purifier.addHook('afterSanitizeAttributes', (element) => {
  if (!element.getAttribute('src')?.startsWith('data:image/')) element.removeAttribute('src')
  const href = element.getAttribute('href') ?? ''
  if (element.tagName !== 'A' || !isOutsideLink(href)) return element.removeAttribute('href')
  for (const [name, value] of Object.entries({ ...OPEN_OUTSIDE, title: href })) {
    element.setAttribute(name, value)
  }
})

/** Nodes rather than text, so that what was checked is never parsed a second time. */
export const sanitise = (html: string): DocumentFragment =>
  purifier.sanitize(html, {
    RETURN_DOM_FRAGMENT: true,
    FORCE_BODY: true,
    FORBID_TAGS: ['form', 'audio', 'video', 'source', 'track'],
    FORBID_ATTR: ['srcset', 'background', 'poster', 'xlink:href'],
  }) ?? new DocumentFragment()
