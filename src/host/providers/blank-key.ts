// Some providers quote the key, even in an answer with status 200. It must get no further.

const BLANK = '…'
/** A shorter key is a dummy for a server that wants none, and may well be a word. */
const MIN_KEY_LENGTH = 8
/** A longer line is passed on in parts, so that one with no end cannot fill the memory. */
const MAX_HELD_CHARS = 1_000_000

export function blankKey(text: string, key: string | undefined): string {
  if (!key || key.length < MIN_KEY_LENGTH) return text
  const inJson = JSON.stringify(key).slice(1, -1)
  const spellings = new Set([key, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(key)])
  return [...spellings].reduce((rest, spelling) => rest.replaceAll(spelling, BLANK), text)
}

/** Works on whole lines, so that a key is found wherever the chunks are cut. No event is delayed. */
export function blankKeyInStream(
  body: ReadableStream<Uint8Array>,
  key: string | undefined,
): ReadableStream<Uint8Array> {
  if (!key || key.length < MIN_KEY_LENGTH) return body
  // A dummy like `anything` or `12345678` can be part of a real answer or of a tool's arguments.
  const isShort = key.length < 12
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()]
  const blank = (lines: string): Uint8Array =>
    encoder.encode(isShort && !/error/.test(lines) ? lines : blankKey(lines, key))
  let rest = ''
  return body.pipeThrough(
    new TransformStream({
      transform(chunk, controller) {
        const text = decoder.decode(chunk, { stream: true })
        const end = text.lastIndexOf('\n') + 1
        if (end > 0) controller.enqueue(blank(rest + text.slice(0, end)))
        rest = end > 0 ? text.slice(end) : rest + text
        if (rest.length <= MAX_HELD_CHARS) return
        // The end is held back, since it may be the start of a key in its longest spelling.
        const blanked = blankKey(rest, key)
        rest = blanked.slice(-3 * key.length).replace(/^[\udc00-\udfff]/, '')
        controller.enqueue(encoder.encode(blanked.slice(0, -rest.length)))
      },
      flush: (controller) => controller.enqueue(blank(rest + decoder.decode())),
    }),
  )
}
