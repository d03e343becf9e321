import { linesOf, titleOf } from './content'
import type { ChannelKind } from './kind'
import { post, setUpWebhook, type WebhookConfig } from './post'
import { PLAIN, split, type Markup } from './split'

/** ntfy turns a longer message into an attachment. */
const TEXT: Markup = { ...PLAIN, limit: 4_000, sizeOf: (text) => Buffer.byteLength(text) }

export const ntfy: ChannelKind<WebhookConfig> = {
  setUp: setUpWebhook,
  partsOf: (message, channel) =>
    split(linesOf(message, { withTitle: false }), TEXT).map((body, part) => () => {
      const headers = { 'content-type': 'text/plain; charset=utf-8' }
      // The title goes in the query because a header cannot hold every character.
      return post(channel, { message, part, body, headers, query: { title: titleOf(message) } })
    }),
}
