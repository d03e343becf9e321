// Stops a provider that ignores the limit on its answer, or never ends.
import { MAX_ANSWER_CHARS } from '../util/limits'
import { writtenTokens, type Answer } from './answer'

/** What a call counts for beside its name and arguments, so that empty ones are limited too. */
const CALL_CHARS = 100
/** An answer of the greatest size fits in these, in one event or a word at a time. */
const MAX_EVENT_CHARS = 8 * MAX_ANSWER_CHARS
const MAX_STREAM_CHARS = 128 * MAX_ANSWER_CHARS

/** Each method sets `answer.cutAt` when it is time to hang up. */
export interface Cutoff {
  afterEvent(): void
  afterChunk(text: string): void
}

/** With `isWhole`, the response is one JSON value. Otherwise each line ends an event. */
export function createCutoff(answer: Answer, allowance: number, isWhole: boolean): Cutoff {
  let streamChars = 0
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
      if (size <= recountAt || answer.stop) return
      // The event that passes the allowance may be the last, and the provider's bill comes after it.
      if (isOver) return cut('allowance')
      const left = allowance - writtenTokens({ ...answer, unreadChars: 0 })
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
