import { linesOf } from './content'
import type { ChannelKind } from './kind'
import { post, setUpWebhook, withoutMentions, type WebhookConfig } from './post'
import { between, split, withoutFences, type Markup } from './split'

/** A preview would fetch an address that a model wrote, with whatever it put in there. */
const SUPPRESS_EMBEDS = 4

const escape = (text: string): string =>
  withoutMentions(text.replace(/[\\*_~`|[\]<]|^[>#-]/g, '\\$&'))

const MARKDOWN: Markup = {
  limit: 2_000,
  span({ text, bold, italic, strike, code, href }) {
    const marks = [bold && '**', italic && '*', strike && '~~'].filter(Boolean).join('')
    if (code && !text.includes('`')) return between(`${marks}\``, withoutMentions(text))
    if (!href?.startsWith('http'))
      return between(marks, escape(href ? `${text} (${href.replace('mailto:', '')})` : text))
    // Discord shows a backslash in a label as it is.
    const label = withoutMentions(text).replaceAll('[', '(').replaceAll(']', ')')
    const address = href.replaceAll('(', '%28').replaceAll(')', '%29')
    return between(marks, text === href ? `<${href}>` : `[${label}](${address})`)
  },
  code: (text, language) => `\`\`\`${language}\n${withoutMentions(withoutFences(text))}\n\`\`\``,
  quote: (line) => `> ${line}`,
}

export const discord: ChannelKind<WebhookConfig> = {
  setUp: setUpWebhook,
  partsOf(message, channel) {
    // Without `wait`, Discord answers before it has saved a message, and hides a failure.
    const isDiscord = /(^|\.)discord(app)?\.com$/.test(new URL(channel.config.url).hostname)
    const query = isDiscord ? { wait: 'true' } : undefined
    return split(linesOf(message), MARKDOWN).map((content, part) => () => {
      const body = { content, allowed_mentions: { parse: [] }, flags: SUPPRESS_EMBEDS }
      return post(channel, { message, part, query, body: JSON.stringify(body) })
    })
  },
}
