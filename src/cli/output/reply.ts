import { readMarker } from '@core/reply/markers'
import { paint, printable } from './text'

interface ReplyWriter {
  write(text: string): void
  /** Finishes the line, if one is begun. */
  end(): void
}

/** Passes a reply on as it arrives, with its card markers turned into labels. */
export function replyWriter(out: (text: string) => void): ReplyWriter {
  let line = ''
  let shown = 0
  let inBadges = false

  function finishLine(): void {
    const marker = readMarker(line)
    const isCloser = /^\[\/[a-z-]+\]\s*$/i.test(line)
    if (marker || isCloser || line.trim() === '') inBadges = marker?.kind === 'badges'
    const text = printable((marker?.rest ?? line.slice(shown)).replace(/\r$/, ''))
    if (inBadges) out(text.trim() && `${paint('dim', `(${text.trim().replace(/^[#!$@]/, '')})`)}\n`)
    else if (marker) {
      const label = printable(`${marker.kind.replace('-', ' ')} ${marker.argument}`.trim())
      out(`${paint('dim', marker.kind === 'divider' ? '---' : `${label}:`)}${text}\n`)
    } else if (!isCloser) out(`${text}\n`)
    line = ''
    shown = 0
  }

  return {
    write(text) {
      for (const [index, piece] of text.split('\n').entries()) {
        if (index > 0) finishLine()
        line += piece
      }
      // A line that may be a marker waits until it is whole.
      if (inBadges || line.startsWith('[') || line.endsWith('\r')) return
      out(printable(line.slice(shown)))
      shown = line.length
    },
    end() {
      if (line !== '') finishLine()
      inBadges = false
    },
  }
}

export function readable(reply: string): string {
  let text = ''
  const writer = replyWriter((piece) => (text += piece))
  writer.write(reply)
  writer.end()
  return text.trimEnd()
}
