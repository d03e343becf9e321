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

/** A date and time for a model or a question, such as `Mon, 5 Jan 2026, 09:00`. */
export function wallTime(at: number, timeZone: string): string {
  let format = formats.get(timeZone)
  if (!format)
    formats.set(timeZone, (format = new Intl.DateTimeFormat('en-GB', { ...PARTS, timeZone })))
  return format.format(at)
}

// Making a formatter costs more than the rest of starting a run.
const formats = new Map<string, Intl.DateTimeFormat>()
const PARTS = {
  weekday: 'short',
  day: 'numeric',
  month: 'short',
  year: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
} as const
