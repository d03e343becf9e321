import { InputError, messageOf } from '@core/errors'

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
