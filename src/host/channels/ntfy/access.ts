// What Zod and the phone may do on an ntfy server. A button is a request that the phone makes just as
// the message spells it out, so whoever can read the topic can read any credentials in it.
import { DAY_MS, HOUR_MS } from '@core/util/clock'
import type { HostContext } from '../../base/context'
import { isBusyStatus, whyUnreachable } from '../../base/web'
import { SendError, type OpenChannel } from '../kind'

const TIME_LIMIT_MS = 6_000
/** A token is used for new buttons while it has a day left, which is how long a request waits. */
const BUTTON_TOKEN_MS = DAY_MS + 12 * HOUR_MS

export interface NtfyConfig {
  /** The topic's address. A task's webhook has only this, and no buttons. */
  url: string
  token?: string
  /** Where buttons publish to. Absent if Zod may read no topic. */
  replyUrl?: string
  /** Signs the buttons. */
  key?: string
}

/** What a button publishes, before its token. */
export const PRESS_PREFIX = 'zod-answer '

export const authorization = (token: string | undefined): Record<string, string> =>
  token ? { authorization: `Bearer ${token}` } : {}

/**
 * ntfy keeps one user for each IP address, so of two requests that overlap, one can be judged by
 * the other's credentials. Zod therefore asks one question at a time, and tries a refused token twice.
 */
export const ntfyFetch =
  ({ fetch: send = fetch }: HostContext): typeof fetch =>
  async (url, init) => {
    const response = await send(url, init)
    if (response.status !== 403 || !new Headers(init?.headers).has('authorization')) return response
    await response.body?.cancel()
    return send(url, init)
  }

async function request(
  context: HostContext,
  url: string,
  init: RequestInit,
): Promise<{ status: number; text: string }> {
  const { host } = new URL(url)
  const signal = AbortSignal.timeout(TIME_LIMIT_MS)
  const answer = await ntfyFetch(context)(url, { ...init, signal, redirect: 'error' })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch((error: unknown) => {
      throw new SendError(whyUnreachable(host, error), { retry: true })
    })
  if (!isBusyStatus(answer.status)) return answer
  throw new SendError(`${host} answered with status ${answer.status}.`, { retry: true })
}

const isAllowed = ({ status }: { status: number }): boolean => status !== 401 && status !== 403

export const mayRead = (context: HostContext, url: string, token?: string): Promise<boolean> =>
  request(context, `${url}/auth`, { headers: authorization(token) }).then(isAllowed)

/** ntfy checks the right to publish before it refuses this priority, so nothing is published. */
export const mayWrite = (context: HostContext, url: string, token?: string): Promise<boolean> =>
  request(context, url, {
    method: 'POST',
    headers: { ...authorization(token), 'x-priority': 'none' },
  }).then(isAllowed)

export const topicOf = (url: string): string => url.slice(url.lastIndexOf('/') + 1)

export type ButtonAccess = { needs: 'nothing' | 'token' } | { problem: string }

/** Asked for each approval, so that a change of the server's rules takes effect. */
export async function buttonAccess(
  context: HostContext,
  { url, token, replyUrl }: NtfyConfig,
): Promise<ButtonAccess> {
  if (!replyUrl) return { problem: 'Zod may not read this topic, so it would not hear them.' }
  // A request with no token can be let through by mistake too: see `ntfyFetch`.
  const twice = async (may: typeof mayRead, topic: string): Promise<boolean> =>
    (await may(context, topic)) && may(context, topic)
  if (!token || (await twice(mayWrite, replyUrl))) return { needs: 'nothing' }
  const isOwn = await mayWrite(context, replyUrl, token)
  if (isOwn && !(await twice(mayRead, url))) return { needs: 'token' }
  const why = isOwn
    ? 'They would need a token, and anyone can read this topic.'
    : `They may not publish to ${topicOf(replyUrl)}.`
  return { problem: `${why} ${openReplyTopic(replyUrl)}` }
}

export const openReplyTopic = (replyUrl: string): string =>
  `On the server, run: ntfy access everyone ${topicOf(replyUrl)} write-only`

export const buttonSecretOf = (id: string): string => `channel-buttons:${id}`

/**
 * A short-lived token for buttons, so that Zod's own is never in a message. It is shared, because
 * past its limit for a user ntfy deletes tokens, and first those that never expire.
 */
export async function buttonToken({
  id,
  config: { url, token, key },
  context,
}: OpenChannel<NtfyConfig>): Promise<string | undefined> {
  const secret = await context.secrets.get(buttonSecretOf(id))
  const kept = JSON.parse(secret ?? '{}') as { key?: string; token?: string; expiresAt?: number }
  if (kept.key === key && (kept.expiresAt ?? 0) > Date.now() + DAY_MS) return kept.token

  const expiresAt = Date.now() + BUTTON_TOKEN_MS
  const { status, text } = await request(context, new URL('v1/account/token', url).href, {
    method: 'POST',
    headers: authorization(token),
    body: JSON.stringify({ label: 'Zod buttons', expires: Math.ceil(expiresAt / 1_000) }),
  })
  if (status !== 200) return undefined
  const made = (JSON.parse(text) as { token: string }).token
  await context.secrets.set(buttonSecretOf(id), JSON.stringify({ key, token: made, expiresAt }))
  return made
}
