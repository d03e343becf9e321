/** One line for a row, whatever the format. An empty cell keeps its place. */
export function rowText(cells: (string | undefined)[]): string {
  const texts = Array.from(cells, (cell = '') =>
    cell
      .trim()
      .replaceAll('|', '\\|')
      .replace(/\s*\n\s*/g, ' <br> '),
  )
  const line = texts.slice(0, texts.findLastIndex(Boolean) + 1).join(' | ')
  // A bar at the start would pass for the border of a Markdown table, and shift the row.
  return line && !texts[0] ? `""${line}` : line
}

/** What the lower rows of a merged cell show. The word keeps an amount from being counted twice. */
export const mergedText = (text: string): string => text && `${text} (merged)`

/** Marks raised and lowered text, without which 10⁶ would read as 106. */
export function scriptText(sign: '^' | '_', text: string): string {
  const [, before = '', core = '', after = ''] = /^(\s*)(.*?)(\s*)$/s.exec(text) ?? []
  if (/^(|st|nd|rd|th|[®™©*†‡]+|[.,]\d+)$/.test(core)) return text
  return `${before}${sign}${/^([\p{L}\d]+|\[.*\])$/u.test(core) ? core : `(${core})`}${after}`
}

export const struckText = (text: string): string =>
  text.trim() ? text.replace(/\S(.*\S)?/s, '[struck out: $&]') : text
