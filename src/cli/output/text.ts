import { styleText } from 'node:util'

/** Control characters become visible, so that nothing from a model or a tool drives the terminal. */
export const printable = (text: string): string =>
  text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    )

export const inline = (text: string): string => printable(text.replace(/\s+/g, ' ').trim())

export type Colour = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan'

export function paint(colour: Colour | undefined, text: string): string {
  const { stdout } = process
  return colour && stdout.isTTY && stdout.hasColors() ? styleText(colour, text) : text
}

const DIFF_COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'dim' }

export const paintDiff = (diff: string): string =>
  printable(diff)
    .split('\n')
    .map((line) => paint(DIFF_COLOURS[line.charAt(0)], line))
    .join('\n')

/** Standard error, so that it never mixes with what a script reads. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`)
}

export const iso = (at: number | null): string | null =>
  at === null ? null : new Date(at).toISOString()

export function printJson(value: unknown): void {
  // JSON escapes only the lower control characters, and terminals obey the upper ones too.
  console.log(printable(JSON.stringify(value, null, 2)))
}
