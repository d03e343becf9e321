import { callHost, readAnswer } from '../call-host'
import { messageOf } from '../errors'
import { newId } from '../ids'
import type { HostFetch } from '../ports/host'
import type { ModelInfo, Provider } from '../records'
import { Failure, type FailureFacts } from './failure'
import type { WireRequest } from './wire'

/** The status with which the host passes on a provider's failure, as opposed to its own. */
export const PROVIDER_FAILED = 502

/** What `OPENAI_BASE_URL`, `OPENAI_API_KEY` and `ZOD_MODEL` say, less the key. */
export interface Environment {
  provider: Provider | null
  model: string | null
}

/** A `key` is one that is being tried out, and stands in for the saved one. */
export type Endpoint = Pick<Provider, 'id' | 'baseUrl' | 'preset'> & { key?: string }

export const readEnvironment = (hostFetch: HostFetch): Promise<Environment> =>
  callHost(hostFetch, '/api/providers/environment')

export async function listModels(hostFetch: HostFetch, endpoint: Endpoint): Promise<ModelInfo[]> {
  return readAnswer(await post(hostFetch, 'models', { endpoint }))
}

/** Resolves at the provider's headers. From then on, cancelling the body ends the call. */
export async function postChat(
  hostFetch: HostFetch,
  { id, baseUrl, preset, key }: Endpoint,
  request: WireRequest,
  signal: AbortSignal,
): Promise<Response> {
  signal.throwIfAborted()
  const callId = newId()
  // On app:// a request's signal never reaches the host, so the host is told separately.
  const abort = (): void =>
    void callHost(hostFetch, '/api/providers/abort', { callId }).catch(() => undefined)
  signal.addEventListener('abort', abort)
  try {
    const endpoint = { id, baseUrl, preset, key }
    return await post(hostFetch, 'chat', { callId, endpoint, request }, signal)
  } finally {
    signal.removeEventListener('abort', abort)
  }
}

async function post(
  hostFetch: HostFetch,
  route: string,
  body: object,
  signal?: AbortSignal,
): Promise<Response> {
  const response = await hostFetch(`/api/providers/${route}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal,
  }).catch((error: unknown) => {
    throw new Failure({ cause: 'host', message: messageOf(error) })
  })
  if (response.ok) return response
  if (response.status !== PROVIDER_FAILED) return readAnswer<never>(response)
  throw new Failure(((await response.json()) as { error: FailureFacts }).error)
}
