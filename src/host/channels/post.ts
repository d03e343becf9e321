// What the kinds that post to a secret address have in common.
import type { ChannelInput, ChannelSetup } from '@core/api/channels'
import type { ChannelMessage } from '@core/schema'
import { parseWebAddress } from '../base/web'
import { callUrl } from '../webhooks/request'
import { SendError, type OpenChannel } from './kind'

export interface WebhookConfig {
  url: string
}

/** Whoever knows the address can post to it, so only its host is shown. */
export async function setUpWebhook({
  url = '',
}: ChannelInput): Promise<ChannelSetup & { config: WebhookConfig }> {
  const { href, host } = parseWebAddress(url, 'url')
  return { config: { url: href }, address: host }
}

interface Post {
  message: ChannelMessage
  part: number
  body: string
  headers?: Record<string, string>
  query?: Record<string, string>
}

/** The body is JSON, unless `headers` say otherwise. */
export async function post(
  { config, context }: OpenChannel<WebhookConfig>,
  { message, part, body, headers, query = {} }: Post,
): Promise<void> {
  const url = new URL(config.url)
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value)
  const key = encodeURI(part === 0 ? message.key : `${message.key}-${part}`)
  const {
    error,
    retry = false,
    retryAfterMs,
  } = await callUrl(context, url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': key, ...headers },
    body,
  })
  if (error !== undefined) throw new SendError(error, { retry, retryAfterMs })
}

/** Services that copy Slack's or Discord's format act on a bare `@channel`. */
export const withoutMentions = (text: string): string =>
  text.replace(/@(?=(everyone|here|channel|all)\b)/gi, '@\u200b')
