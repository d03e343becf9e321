import { callHost, readResponse, type HostFetch } from '../api/client'
import type { ModelInfo, Prices, Provider } from '../schema'
import { messageOf } from '../util/errors'
import { newId } from '../util/ids'
import { Failure, type FailureFacts } from './failure'

/** The status with which the host passes on a provider's failure, as opposed to its own. */
export const PROVIDER_FAILED = 502

/** What `OPENAI_BASE_URL`, `OPENAI_API_KEY`, `ZOD_PROTOCOL` and `ZOD_MODEL` say, less the key. */
export interface Environment {
  provider: Provider | null
  model: string | null
}

/** A `key` is one that is being tried out, and stands in for the saved one. */
export type Endpoint = Pick<Provider, 'id' | 'baseUrl' | 'preset' | 'protocol'> & { key?: string }

/** What a model's server states about it or, failing that, the built-in price table. */
export interface ModelFacts {
  context?: { tokens: number; source: 'server' | 'table' }
  pricing?: { prices: Prices; source: 'server' | 'table' }
  maxOutputTokens?: number
  seesImages?: boolean
  /** It thinks, but takes no level of effort. */
  noEffortLevels?: boolean
  /** The server is Ollama. Any client may have loaded the model, so the two sizes can differ. */
  ollama?: { defaultTokens?: number; loadedTokens?: number }
}

/** When the price table was published. The table itself stays in the host, as it is large. */
export const PRICE_TABLE = { version: '0.1.13', date: '2026-10-15' }

export const readEnvironment = (hostFetch: HostFetch): Promise<Environment> =>
  callHost(hostFetch, '/api/providers/environment')

export async function listModels(hostFetch: HostFetch, endpoint: Endpoint): Promise<ModelInfo[]> {
  return readResponse(await post(hostFetch, 'models', { endpoint }))
}

/** One entry for each model. A server that cannot be asked just states nothing. */
export async function describeModels(
  hostFetch: HostFetch,
  { id, baseUrl, preset, protocol, key }: Endpoint,
  models: string[],
): Promise<ModelFacts[]> {
  const endpoint = { id, baseUrl, preset, protocol, key }
  return readResponse(await post(hostFetch, 'describe', { endpoint, models }))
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
    void callHost(hostFetch, '/api/providers/abort', { callId }).catch(() => undefined)
  signal.addEventListener('abort', abort)
  try {
    const endpoint = { id, baseUrl, preset, protocol, key }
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
  if (response.status !== PROVIDER_FAILED) return readResponse<never>(response)
  throw new Failure(((await response.json()) as { error: FailureFacts }).error)
}
