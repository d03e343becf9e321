import { callHost, readResponse, type HostFetch } from '../api/client'
import type { Endpoint, Environment, ModelFacts } from '../api/types'
import type { ModelInfo } from '../schema'
import { messageOf } from '../util/errors'
import { newId } from '../util/ids'
import { Failure, type FailureFacts } from './failure'

/** The status with which the host passes on a provider's failure, as opposed to its own. */
export const PROVIDER_FAILED = 502

/** When the price table was published. The table itself stays in the host, as it is large. */
export const PRICE_TABLE = { version: '0.1.13', date: '2026-10-15' }

export const readEnvironment = (hostFetch: HostFetch): Promise<Environment> =>
  callHost(hostFetch, 'GET /api/providers/environment')

export function listModels(hostFetch: HostFetch, endpoint: Endpoint): Promise<ModelInfo[]> {
  return callHost(withFailures(hostFetch), 'POST /api/providers/models', { endpoint })
}

/** One entry for each model. A server that cannot be asked just states nothing. */
export function describeModels(
  hostFetch: HostFetch,
  { id, baseUrl, preset, protocol, key }: Endpoint,
  models: string[],
): Promise<ModelFacts[]> {
  const endpoint = { id, baseUrl, preset, protocol, key }
  return callHost(withFailures(hostFetch), 'POST /api/providers/describe', { endpoint, models })
}

/** Resolves at the provider's headers. From then on, cancelling the body ends the call. */
export async function postChat(
  hostFetch: HostFetch,
  { id, baseUrl, preset, protocol, key }: Endpoint,
  request: object,
  signal: AbortSignal,
): Promise<Response> {
  signal.throwIfAborted()
  const callId = newId()
  // On app:// a request's signal never reaches the host, so the host is told separately.
  const abort = (): void =>
    void callHost(hostFetch, 'POST /api/providers/abort', { callId }).catch(() => undefined)
  signal.addEventListener('abort', abort)
  try {
    const endpoint = { id, baseUrl, preset, protocol, key }
    return await withFailures(hostFetch)('/api/providers/chat', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ callId, endpoint, request }),
      signal,
    })
  } finally {
    signal.removeEventListener('abort', abort)
  }
}

/** Throws a `Failure` when the host cannot be reached, or passes on a provider's failure. */
function withFailures(hostFetch: HostFetch): HostFetch {
  return async (path, init) => {
    const response = await hostFetch(path, init).catch((error: unknown) => {
      throw new Failure({ cause: 'host', message: messageOf(error) })
    })
    if (response.ok) return response
    if (response.status !== PROVIDER_FAILED) return readResponse<never>(response)
    throw new Failure(((await response.json()) as { error: FailureFacts }).error)
  }
}
