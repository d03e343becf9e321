/** A guess that holds across tokenizers: words are cheap, and digits, signs and CJK are not. */
function weightOf(code: number): number {
  if (code >= 0x800) return 1
  if (code >= 0x80) return 0.5
  const letter = code | 0x20
  return code === 0x20 || (letter >= 0x61 && letter <= 0x7a) ? 0.22 : 0.5
}

/** Stops counting soon after `limit`, so that a huge file costs no more than what can be sent. */
export function estimateTokens(text: string, limit = Infinity): number {
  let tokens = 0
  for (let at = 0; at < text.length && tokens <= limit; at++) {
    tokens += weightOf(text.charCodeAt(at))
  }
  return Math.ceil(tokens)
}

/** The longest start of `text` that is estimated at no more than `limit`. */
export function headOf(text: string, limit: number): string {
  let end = 0
  for (let tokens = 0; end < text.length; end++) {
    tokens += weightOf(text.charCodeAt(end))
    if (tokens > limit) break
  }
  // Half of a surrogate pair is invalid JSON text to some servers.
  return text.slice(0, end).replace(/[\ud800-\udbff]$/, '')
}

/** No tokenizer needs fewer than this: one for each word, or for three characters of Chinese. */
export function leastTokens(text: string): number {
  const words = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,3}|[\p{L}\p{M}]{1,16}|\p{N}{1,3}/gu
  let count = 0
  while (words.test(text)) count++
  return count
}
