import { escapeMarkup } from '@core/util/text'
import { linesOf } from './content'
import type { ChannelKind } from './kind'
import { post, setUpWebhook, withoutMentions, type WebhookConfig } from './post'
import { between, split, withoutFences, type Markup } from './split'

/** Slack's mentions and links are all written in angle brackets. */
const escape = (text: string): string => withoutMentions(escapeMarkup(text))

const MRKDWN: Markup = {
  limit: 4_000,
  sizeOf: (text) => Buffer.byteLength(text),
  span({ text, bold, italic, strike, code, href }) {
    const marks = [bold && '*', italic && '_', strike && '~', code && !text.includes('`') && '`']
    const address = href && escapeMarkup(href).replaceAll('|', '%7C')
    const link = text === href ? `<${address}>` : `<${address}|${escape(text)}>`
    return between(marks.filter(Boolean).join(''), href ? link : escape(text))
  },
  code: (text) => `\`\`\`\n${escape(withoutFences(text))}\n\`\`\``,
  quote: (line) => `> ${line}`,
}

export const slack: ChannelKind<WebhookConfig> = {
  setUp: setUpWebhook,
  partsOf: (message, channel) =>
    split(linesOf(message), MRKDWN).map((text, part) => () => {
      // A preview would fetch an address that a model wrote, with whatever it put in there.
      const body = JSON.stringify({ text, unfurl_links: false, unfurl_media: false })
      return post(channel, { message, part, body })
    }),
}
