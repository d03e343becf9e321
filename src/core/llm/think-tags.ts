const OPEN = '<think>'
const CLOSE = '</think>'
/** After this many blanks, no opening tag is waited for. */
const MAX_LEADING_BLANKS = 1_000

export interface ThinkOutput {
  add(type: 'text' | 'reasoning', text: string): void
  /** Reasoning has come in a field of its own, so the server has done the separating. */
  hasReasoning(): boolean
  /** All the text so far has turned out to be reasoning. */
  moveTextToReasoning(): void
}

/**
 * Separates a leading `<think>` block from the answer, wherever the chunks are cut. Some chat
 * templates open the block themselves, so that only `</think>` arrives.
 */
export function splitThinkTags(output: ThinkOutput): { push(text: string): void; end(): void } {
  let place: 'start' | 'inside' | 'unopened' | 'after' | 'answer' = 'start'
  let held = ''
  /** The text released while a closing tag could still come. */
  let unopened = ''

  function release(type: 'text' | 'reasoning', length = held.length): void {
    if (length > 0) output.add(type, held.slice(0, length))
    if (place === 'unopened') unopened += held.slice(0, length)
    held = held.slice(length)
  }

  function advance(ended: boolean): void {
    if (place === 'start') {
      const start = held.trimStart()
      if (start.startsWith(OPEN)) [place, held] = ['inside', start.slice(OPEN.length)]
      else if (ended || !OPEN.startsWith(start) || held.length > MAX_LEADING_BLANKS)
        place = 'unopened'
    }
    if (place === 'inside' || place === 'unopened') {
      const type = place === 'inside' ? 'reasoning' : 'text'
      const close = held.indexOf(CLOSE)
      if (close < 0) return release(type, held.length - (ended ? 0 : partialTagLength(held)))
      release(type, close)
      const rest = held.slice(CLOSE.length)
      if (place === 'unopened' && !rest && !ended) return
      if (
        place === 'unopened' &&
        unopened.trim() &&
        (output.hasReasoning() || isQuoted(unopened, rest))
      )
        place = 'answer'
      else {
        if (place === 'unopened') output.moveTextToReasoning()
        ;[place, held] = ['after', rest]
      }
    }
    if (place === 'after') {
      held = held.trimStart()
      if (held) place = 'answer'
    }
    if (place === 'answer') release('text')
  }

  return {
    push(text) {
      held += text
      advance(false)
    },
    end: () => advance(true),
  }
}

/** How much of the end of `text` could be the start of the closing tag. */
function partialTagLength(text: string): number {
  const tail = text.slice(Math.max(0, text.lastIndexOf('<')))
  return CLOSE.startsWith(tail) ? tail.length : 0
}

/** An answer may be about the tag: then it is in code, in a sentence, or paired with its opener. */
function isQuoted(before: string, after: string): boolean {
  const inCode = before.split('`').length % 2 === 0
  const inSentence = /[ "'([{/|=]$/.test(before) && !/^[\r\n]/.test(after)
  return inCode || inSentence || before.includes(OPEN)
}
