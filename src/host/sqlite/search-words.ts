import { plainText } from '@core/reply/plain'
import { isOpen, type Message, type Run, type Session, type Table, type Tables } from '@core/schema'

const ACCENTS = /[\u0300-\u036f\ufe0e\ufe0f]/g
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
}
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g')
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{So}]/gu
const TOKEN = /[\p{L}\p{N}\p{M}\p{So}]+/gu

/** Lower case, without accents. */
export function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .normalize('NFC')
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter] ?? letter)
}

/**
 * Splits stored text and queries alike. In scripts that do not space their words each character is
 * a token, so that a phrase query finds a word of any length in the middle of a sentence.
 */
export function tokensOf(text: string): string[] {
  return fold(text).replace(UNSPACED, ' $& ').match(TOKEN) ?? []
}

/** What can be found of a row, and the time that it is listed under. */
export function searchableOf(
  table: Table,
  value: Tables[Table],
): { text: string; at: number } | undefined {
  if (table === 'sessions') {
    const { title, updatedAt } = value as Session
    return { text: title, at: updatedAt }
  }
  if (table === 'messages') {
    const message = value as Message
    const text =
      message.role === 'user'
        ? [message.text, ...message.attachments.map((file) => file.name)].join('\n')
        : plainText(message.text)
    return { text, at: message.createdAt }
  }
  if (table !== 'runs') return undefined
  const run = value as Run
  // A chat turn is found by its messages, and a run with nothing to say is not worth finding.
  if (run.trigger === 'chat' || run.status === 'skipped' || isOpen(run.status)) return undefined
  const said = [plainText(run.reply), run.error?.message].filter(Boolean).join('\n')
  return said ? { text: `${run.title}: ${said}`, at: run.finishedAt ?? run.createdAt } : undefined
}
