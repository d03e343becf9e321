import type { HostContext } from '../base/context'
import { isBusyStatus, retryAfterOf, whyUnreachable } from '../base/web'

const TIME_LIMIT_MS = 15_000

/** Calls an address that is a secret. An error names only its host. */
export async function callUrl(
  context: HostContext,
  url: URL,
  request: { method: 'GET' | 'POST'; headers?: Record<string, string>; body?: string },
): Promise<{ error?: string; retry?: boolean; retryAfterMs?: number }> {
  const headers = { ...request.headers, ...takeLogin(url) }
  const signal = AbortSignal.timeout(TIME_LIMIT_MS)
  try {
    // A redirect would turn a post into a get, or end on a login page: a false success.
    const init = { ...request, headers, signal, redirect: 'error', cache: 'no-store' } as const
    const response = await (context.fetch ?? fetch)(url.href, init)
    await response.body?.cancel()
    if (response.ok) return {}
    return {
      error: `${url.host} answered with status ${response.status}.`,
      retry: isBusyStatus(response.status),
      retryAfterMs: retryAfterOf(response.headers),
    }
  } catch (error) {
    return { error: whyUnreachable(url.host, error), retry: true }
  }
}

/** `fetch` refuses `user:password@`, with an error that spells it out. */
function takeLogin(url: URL): Record<string, string> {
  if (!url.username && !url.password) return {}
  const login = decodeURIComponent(`${url.username}:${url.password}`)
  url.username = url.password = ''
  return { authorization: `Basic ${Buffer.from(login).toString('base64')}` }
}
