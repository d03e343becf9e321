import type { AppContext } from '../store/transact'
import { InputError } from '../util/errors'
import type { OutputOf, Route, Routes } from './routes'

/** Calls a route. If the host refuses, this throws with the host's message. */
export async function callHost<R extends Route>(
  hostFetch: HostFetch,
  route: R,
  ...[input]: Parameters<Routes[R]>
): Promise<OutputOf<R>> {
  return readResponse(await hostFetch(...requestOf(route, input)))
}

function requestOf(route: Route, input: object = {}): [string, RequestInit] {
  const [method, path = ''] = route.split(' ')
  if (method === 'POST') {
    const headers = { 'content-type': 'application/json' }
    return [path, { method, headers, body: JSON.stringify(input) }]
  }
  const values: Record<string, string> = { ...input }
  const filled = path.replace(/:(\w+)/g, (_, name: string) =>
    encodeURIComponent(values[name] ?? ''),
  )
  const query = new URLSearchParams(
    Object.entries(values).filter(([name]) => !path.includes(`:${name}`)),
  )
  return [query.size > 0 ? `${filled}?${query}` : filled, {}]
}

export async function readResponse<T>(response: Response): Promise<T> {
  if (response.ok) return (await response.json()) as T
  const { error } = (await response.json().catch(() => ({}))) as { error?: { message: string } }
  const message = error?.message ?? `The host answered with status ${response.status}.`
  throw response.status < 500 ? new InputError(message) : new Error(message)
}

/** A `fetch` that reaches the host's router, over any transport. `path` starts with `/api/`. */
export type HostFetch = (path: string, init?: RequestInit) => Promise<Response>

export interface ApiContext extends AppContext {
  hostFetch: HostFetch
}
