import type { ChannelInput, ChannelSetup } from '@core/api/channels'
import { fenced } from '@core/reply/transcript'
import type { ChannelMessage } from '@core/schema'
import { InputError } from '@core/util/errors'
import type { HostContext } from '../../base/context'
import { parseWebAddress } from '../../base/web'
import { approvalParts, newKey, type Button, type Part } from '../buttons'
import { linesOf, titleOf } from '../content'
import { SendError, type ChannelKind, type OpenChannel } from '../kind'
import { post } from '../post'
import { between, PLAIN, split, type Markup } from '../split'
import {
  authorization,
  buttonAccess,
  buttonSecretOf,
  buttonToken,
  mayRead,
  mayWrite,
  ntfyFetch,
  openReplyTopic,
  PRESS_PREFIX,
  topicOf,
  type NtfyConfig,
} from './access'

const TOPIC = /\/([\w-]{1,64})\/?$/
const REPLY_SUFFIX = '-reply'
/** Some three notifications. */
const MAX_DETAIL_LENGTH = 6_000

/** The iOS app shows Markdown as it is, so only what could start markup is escaped. */
const escape = (text: string): string =>
  text.replace(
    /[\\*`[~]|<(?=[\w/!?])|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^(?:[#>]|[-+=](?=[-=\s]|$))/gu,
    '\\$&',
  )

const MARKDOWN: Markup = {
  // ntfy takes 4,096 bytes, but a push to a phone has 4,000 for the title and the buttons too.
  limit: 2_600,
  sizeOf: (text) => Buffer.byteLength(JSON.stringify(text)),
  span({ text, bold, italic, strike, code, href }) {
    const marks = [bold && '**', italic && '*', strike && '~~'].filter(Boolean).join('')
    if (code && !text.includes('`')) return between(`${marks}\``, text)
    if (!href) return between(marks, escape(text))
    const address = href.replaceAll('(', '%28').replaceAll(')', '%29')
    const label = escape(text).replaceAll(']', '\\]')
    return between(marks, text === href ? `<${address}>` : `[${label}](${address})`)
  },
  code: fenced,
  quote: (line) => `> ${line}`,
}

/** A task's webhook keeps getting plain text. Past 4,096 bytes, ntfy would make it an attachment. */
const TEXT: Markup = { ...PLAIN, limit: 4_000, sizeOf: (text) => Buffer.byteLength(text) }

/** After a "!", a link would be an image, which the web app loads unasked. */
const withoutImages = (markdown: string): string =>
  markdown.replace(/^(`{3,}).*\n[^]*?\n\1$|`[^`\n]*`|\\.|!\[/gm, (found) =>
    found === '![' ? '\\![' : found,
  )

const PRIORITIES: Partial<Record<ChannelMessage['kind'], string>> = {
  ...{ waiting: 'high', failed: 'high', paused: 'high', budget: 'high' },
  ...{ silent: 'high', alert: 'high', reply: 'low' },
}

export const ntfy: ChannelKind<NtfyConfig> = {
  setUp: (input, { context }) =>
    setUp(input, context).catch((error: unknown) => {
      throw error instanceof SendError ? new InputError(error.message, 'url') : error
    }),

  buttonKey: ({ key }) => key,

  partsOf: (message, channel) =>
    partsOf(message, channel.config).map(({ text, asks }, part, { length }) => async () => {
      const { key, token } = channel.config
      const { actions, remark = '' } = asks ? await actionsFor(asks.buttons, channel) : {}
      const headers = {
        'content-type': 'text/plain; charset=utf-8',
        ...authorization(token),
        ...(actions && { actions }),
      }
      const count = length > 1 ? ` (${part + 1}/${length})` : ''
      // A long message rings once.
      const priority = part === 0 || asks ? (PRIORITIES[message.kind] ?? 'default') : 'low'
      // The title goes in the query because a header cannot hold every character.
      const title = titleOf(message)
      const query: Record<string, string> = key
        ? { title: (title + count).trim(), priority, markdown: 'yes' }
        : { title }
      const body = key ? withoutImages(text) + remark : text
      const context = { ...channel.context, fetch: ntfyFetch(channel.context) }
      return post({ ...channel, context }, { message, part, body, headers, query })
    }),

  remove: ({ id, context }) => context.secrets.set(buttonSecretOf(id), null),
}

function partsOf(message: ChannelMessage, { key }: NtfyConfig): Part[] {
  const format = { markup: MARKDOWN, withTitle: false, maxDetailLength: MAX_DETAIL_LENGTH }
  if (key && message.asks?.length) return approvalParts(message, key, format)
  const lines = linesOf(message, { withTitle: false })
  return split(lines, key ? MARKDOWN : TEXT).map((text) => ({ text }))
}

/** The buttons as ntfy's header, or a remark on why there are none. */
async function actionsFor(
  buttons: Button[],
  channel: OpenChannel<NtfyConfig>,
): Promise<{ actions?: string; remark?: string }> {
  const { replyUrl = '' } = channel.config
  const without = (why: string): { remark: string } => ({
    remark: `\n\n${escape(`Answer this in Zod. It has no buttons: ${why}`)}`,
  })
  const access = await buttonAccess(channel.context, channel.config)
  if ('problem' in access) return without(access.problem)
  const token = access.needs === 'token' ? await buttonToken(channel) : undefined
  if (access.needs === 'token' && !token)
    return without(`The server gave no token for them. ${openReplyTopic(replyUrl)}`)
  // Where the reply topic is the topic itself, a press is a notification too, so it is kept silent.
  const headers = { ...authorization(token), 'x-priority': 'min' }
  const actions = buttons.map((button) => ({
    ...{ action: 'http', label: button.label, url: replyUrl, method: 'POST', headers },
    ...{ body: PRESS_PREFIX + button.token, clear: true },
  }))
  return { actions: JSON.stringify(actions) }
}

async function setUp(
  input: ChannelInput,
  context: HostContext,
): Promise<ChannelSetup & { config: NtfyConfig }> {
  const { origin, host, pathname, username, searchParams } = parseWebAddress(input.url ?? '', 'url')
  const topic = TOPIC.exec(pathname)?.[1]
  if (!topic)
    throw new InputError(
      'The address must end with a topic, of up to 64 letters, digits, "-" and "_".',
      'url',
    )
  if (username || searchParams.has('auth'))
    throw new InputError('Leave the login out of the address, and give an access token.', 'url')
  const token = input.token?.trim() || undefined
  if (token && !/^[!-~]+$/.test(token))
    throw new InputError('That is not an access token, which looks like tk_…', 'token')

  const server = origin + pathname.replace(TOPIC, '/')
  const url = server + topic
  const ownReplyUrl = server + topic.slice(0, 64 - REPLY_SUFFIX.length) + REPLY_SUFFIX
  const readsTopic = await mayRead(context, url, token)
  const readsReplies = await mayRead(context, ownReplyUrl, token)
  const isPublic = await mayRead(context, url)
  if ((token || !readsTopic) && !(await mayWrite(context, url, token)))
    throw new InputError(
      token
        ? `${host} does not let that token publish to this topic.`
        : 'That topic is private, so it needs an access token.',
      'token',
    )

  const replyUrl = readsReplies ? ownReplyUrl : readsTopic ? url : undefined
  const config = { url, token, replyUrl, key: newKey() }
  const access = await buttonAccess(context, config)
  const note =
    'problem' in access
      ? `Approvals will have no buttons. ${access.problem}`
      : isPublic
        ? "Anyone who knows this topic's name can read its messages, and press their buttons."
        : access.needs === 'token' &&
          `Buttons will carry a short-lived token of this ntfy account. To do without it, let Zod read ${topicOf(ownReplyUrl)}. ${openReplyTopic(ownReplyUrl)}`
  // The name of a public topic is its password.
  return { config, address: host, extra: note ? { note } : undefined }
}
