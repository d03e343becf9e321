// Stops a provider that ignores the limit on its answer, or never ends.
import { MAX_ANSWER_CHARS } from '../util/limits'
import { writtenText, type Answer } from './answer'
import { estimateTokens, leastTokens } from './tokens'

/** What a call counts for beside its name and arguments, so that empty ones are limited too. */
const CALL_CHARS = 100
/** An answer of the greatest size fits in these, in one event or a word at a time. */
const MAX_EVENT_CHARS = 8 * MAX_ANSWER_CHARS
const MAX_STREAM_CHARS = 128 * MAX_ANSWER_CHARS
/** A model that has written this much without a word is stuck. */
const WORDLESS_CHARS = 200

/** Each method sets `answer.cutAt` when it is time to hang up. */
export interface Cutoff {
  afterEvent(): void
  afterChunk(text: string): void
}

/** With `isWhole`, the response is one JSON value. Otherwise each line ends an event. */
export function createCutoff(answer: Answer, allowance: number, isWhole: boolean): Cutoff {
  let streamChars = 0
  let lastSize = 0
  let pieces = 0
  /** No character is more than one token, so the tokens need no recount below this size. */
  let recountAt = allowance
  let isOver = false

  function cut(at: Answer['cutAt']): void {
    answer.cutAt = at
    answer.stop = 'length'
  }

  return {
    afterEvent() {
      const { streamed, calls } = answer
      const size = calls.reduce(
        (sum, { name, json }) => sum + name.length + json.length,
        streamed.length,
      )
      if (size + calls.length * CALL_CHARS > MAX_ANSWER_CHARS) return cut('size')
      if (size > lastSize) pieces++
      lastSize = size
      if (size <= recountAt || answer.stop) return
      // The event that passes the allowance may be the last, and the provider's bill comes after it.
      if (isOver) return cut('allowance')
      const left = allowance - lowCount(writtenText(answer), pieces)
      isOver = left < 0
      recountAt = size + Math.max(0, left)
    },
    afterChunk(text) {
      if (answer.cutAt) return
      const lineStart = isWhole ? 0 : text.lastIndexOf('\n') + 1
      const unread = (lineStart > 0 ? 0 : (answer.unreadChars ?? 0)) + text.length - lineStart
      answer.unreadChars = unread
      streamChars += text.length
      if (unread > MAX_EVENT_CHARS || streamChars > MAX_STREAM_CHARS) cut('size')
    },
  }
}

/**
 * The estimate is often too high, and hanging up on a provider that keeps to its limit would lose
 * the end of the answer and the bill. So the words, or the streamed pieces, must bear it out.
 */
function lowCount(written: string, pieces: number): number {
  const estimate = estimateTokens(written)
  const tail = written.slice(-WORDLESS_CHARS)
  if (tail.length === WORDLESS_CHARS && leastTokens(tail) === 0) return estimate
  return Math.min(estimate, Math.max(pieces, leastTokens(written)))
}
