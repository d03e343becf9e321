import type { WebhookPost } from '@core/api/types'
import { escapeMarkup } from '@core/util/text'

export interface Payload {
  type: string
  body: string
  query?: Record<string, string>
}

const json = (value: unknown): Payload => ({
  type: 'application/json',
  body: JSON.stringify(value),
})

/** A run's result in the shape, and within the length, that each service takes. */
export function payloadOf({ format, run }: WebhookPost): Payload {
  const title = run.status === 'done' ? run.task : `${run.task} (${run.status})`
  const message = withoutMentions(`${title}\n${run.text}`)
  switch (format) {
    case 'json':
      return json(run)
    case 'slack':
      // Slack's mentions and disguised links are all written in angle brackets.
      return json({ text: escapeMarkup(shorten(message, 4_000)) })
    case 'discord':
      return json({ content: shorten(message, 2_000), allowed_mentions: { parse: [] } })
    case 'ntfy':
      // The title goes in the query because a header cannot hold every character.
      return {
        type: 'text/plain; charset=utf-8',
        body: shorten(run.text, 4_000),
        query: { title: shorten(title, 250) },
      }
  }
}

/** Services that copy Slack's format act on a bare `@channel`. */
const withoutMentions = (text: string): string =>
  text.replace(/@(?=(everyone|here|channel|all)\b)/gi, '@\u200b')

function shorten(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - 3))
  return `${text.slice(0, read)}…`
}
