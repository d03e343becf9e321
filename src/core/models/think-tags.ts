const OPEN = '<think>'
const CLOSE = '</think>'

export type Emit = (type: 'text' | 'reasoning', text: string) => void

/**
 * Tells a leading `<think>` block from the answer, wherever the chunks are cut. Later in an answer
 * the tag is text, since the answer may be about it.
 */
export function splitThinkTags(emit: Emit): { push(text: string): void; end(): void } {
  let place: 'start' | 'inside' | 'after' | 'answer' = 'start'
  let held = ''

  function release(type: 'text' | 'reasoning', length = held.length): void {
    if (length > 0) emit(type, held.slice(0, length))
    held = held.slice(length)
  }

  function push(text: string): void {
    held += text
    if (place === 'start') {
      const start = held.trimStart()
      if (start.startsWith(OPEN)) [place, held] = ['inside', start.slice(OPEN.length)]
      else if (!OPEN.startsWith(start)) place = 'answer'
    }
    if (place === 'inside') {
      const close = held.indexOf(CLOSE)
      if (close < 0) return release('reasoning', Math.max(0, held.length - CLOSE.length + 1))
      release('reasoning', close)
      ;[place, held] = ['after', held.slice(CLOSE.length)]
    }
    if (place === 'after') {
      held = held.trimStart()
      if (held) place = 'answer'
    }
    if (place === 'answer') release('text')
  }

  return { push, end: () => release(place === 'inside' ? 'reasoning' : 'text') }
}
