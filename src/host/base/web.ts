import { InputError, messageOf } from '@core/util/errors'
import type { ToolResult } from '@core/schema'

/** An http or https address. The error does not repeat it, since some addresses are secrets. */
export function parseWebAddress(text: string, field?: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new InputError('The address must start with http:// or https://.', field)
}

/** Why a request got no answer. `fetch` keeps the reason in the error's cause. */
export function whyUnreachable(host: string, error: unknown): string {
  if (error instanceof Error && error.name === 'TimeoutError')
    return `${host} took too long to answer.`
  const cause = (error instanceof Error && error.cause) || error
  return `Could not reach ${host} (${(cause as NodeJS.ErrnoException).code ?? messageOf(cause)}).`
}

export const isBusyStatus = (status: number): boolean =>
  status >= 500 || status === 429 || status === 408

export function retryAfterOf(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? ''
  const delayMs =
    Number(headers?.get('retry-after-ms')) ||
    (Number.isNaN(Number(after)) ? Date.parse(after) - Date.now() : Number(after) * 1000)
  return delayMs > 0 ? delayMs : undefined
}

export class StatusError extends Error {
  constructor(
    host: string,
    readonly status: number,
  ) {
    super(`${host} answered with status ${status}.`)
  }
}

/** Whether an error, or one of its causes, is transient. */
export function faultOf(error: unknown): ToolResult['fault'] {
  if (!(error instanceof Error)) return undefined
  if (error instanceof StatusError) return isBusyStatus(error.status) ? 'busy' : undefined
  const signs = `${error.name} ${(error as NodeJS.ErrnoException).code}`
  if (/ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ENETDOWN|PROXY_CONNECTION/.test(signs))
    return 'offline'
  if (/Timeout|ETIMEDOUT|ECONNRE|EPIPE|UND_ERR_SOCKET/.test(signs)) return 'busy'
  return faultOf(error.cause)
}
