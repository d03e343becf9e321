/** The only links that a reply may have. A relative one would lead into the app itself. */
export const isOutsideLink = (href: string): boolean => /^(https?:\/\/|mailto:)/i.test(href)

export const OPEN_OUTSIDE = { target: '_blank', rel: 'noopener noreferrer' }
