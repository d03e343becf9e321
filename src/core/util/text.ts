/** At most `length` characters, ending in an ellipsis where something was left out. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text
  return `${text
    .slice(0, length - 1)
    .replace(/[\ud800-\udbff]$/, '')
    .trimEnd()}…`
}

export function oneLine(text: string, length: number): string {
  return clip(
    text
      .trim()
      .slice(0, length * 4)
      .replace(/\s+/g, ' '),
    length,
  )
}

/** A tool's error, without the word that marks it for a model. */
export const causeIn = (error: string): string => error.replace(/^Error: /, '')

/** For a reader that takes `<b>` and `&amp;` as markup. */
export const escapeMarkup = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

export function quoteNames(named: { name: string }[]): string {
  return named.map(({ name }) => `"${name}"`).join(', ')
}

/** Spells out the characters that are invisible, or that reorder their neighbours. */
export const showInvisible = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16)}}`,
  )

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/** FNV-1a. It notices a change, and is no defence against one that is made on purpose. */
export function checksum(text: string): string {
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return (hash >>> 0).toString(36)
}
