import type { AppContext } from '../store/transact'
import { InputError } from '../util/errors'

/** Posts `body` as JSON, or gets when there is none. A refusal throws with the host's message. */
export async function callHost<T>(
  hostFetch: HostFetch,
  path: string,
  body?: unknown,
  init: Pick<RequestInit, 'method' | 'signal'> = {},
): Promise<T> {
  const post = body !== undefined && {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  }
  return readResponse(await hostFetch(path, { ...post, ...init }))
}

export async function readResponse<T>(response: Response): Promise<T> {
  if (response.ok) return (await response.json()) as T
  const { error } = (await response.json().catch(() => ({}))) as { error?: { message: string } }
  const message = error?.message ?? `The host answered with status ${response.status}.`
  throw response.status < 500 ? new InputError(message) : new Error(message)
}

/** Reaches the host's router, over whatever lies between. `path` starts with `/api/`. */
export type HostFetch = (path: string, init?: RequestInit) => Promise<Response>

export interface ApiContext extends AppContext {
  hostFetch: HostFetch
}
