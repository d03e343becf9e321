import type { OpenAI } from 'openai'
import { Failure } from '@core/models/failure'
import { LM_STUDIO, OLLAMA } from '@core/models/presets'
import type { Endpoint } from '@core/models/proxy'
import type { ModelInfo, Provider } from '@core/records'
import type { Upstream } from './upstream'

/** The standard gives only `id`. The rest is what particular servers add. */
interface Listed {
  id?: string
  name?: string
  context_length?: number
  context_window?: number
  max_context_length?: number
  max_model_len?: number
  max_input_tokens?: number
  pricing?: { prompt?: string; completion?: string }
}

const TIMEOUT_MS = 15_000
const LOOK_TIMEOUT_MS = 3_000
const NOT_FOR_CHAT = /embed|whisper|tts|dall-e|moderation|rerank|transcribe|gpt-image|imagen/i

/** The chat models that a server offers, with the sizes and prices that it states. */
export function fetchModels(
  upstream: Upstream,
  endpoint: Endpoint,
  timeoutMs = TIMEOUT_MS,
): Promise<ModelInfo[]> {
  return upstream(endpoint, async (client) => {
    const signal = AbortSignal.timeout(timeoutMs)
    // Anthropic's list is not part of its compatible API, and wants that API's own headers.
    const native = endpoint.preset === 'anthropic' && {
      headers: {
        authorization: null,
        'x-api-key': client.apiKey,
        'anthropic-version': '2023-06-01',
      },
      query: { limit: 1000 },
    }
    const page = await client.get<Listed[] | { data?: Listed[] | null } | string>('/models', {
      signal,
      ...native,
    })
    if (typeof page === 'string') throw new Failure({ cause: 'not-api', message: '' })
    const models = (Array.isArray(page) ? page : (page.data ?? []))
      .map(infoOf)
      .filter(({ id }) => id && !NOT_FOR_CHAT.test(id))
    return endpoint.preset === OLLAMA.id ? withLoadedSizes(client, models, signal) : models
  })
}

function infoOf(listed: Listed): ModelInfo {
  const contextTokens =
    listed.context_length ??
    listed.context_window ??
    listed.max_context_length ??
    listed.max_model_len ??
    listed.max_input_tokens
  const perMillion = (perToken?: string): number => Number((Number(perToken) * 1e6).toPrecision(9))
  const inputPerMillion = perMillion(listed.pricing?.prompt)
  const outputPerMillion = perMillion(listed.pricing?.completion)
  return {
    id: (listed.id ?? '').replace(/^models\//, ''),
    ...(contextTokens && { contextTokens }),
    ...(inputPerMillion >= 0 &&
      outputPerMillion >= 0 && { prices: { inputPerMillion, outputPerMillion } }),
  }
}

/** Ollama tells the context that it really uses only for the models that it has loaded. */
async function withLoadedSizes(
  client: OpenAI,
  models: ModelInfo[],
  signal: AbortSignal,
): Promise<ModelInfo[]> {
  const loaded = await client
    .get<{ models?: Listed[] }>(new URL('/api/ps', client.baseURL).href, { signal })
    .catch(() => undefined)
  return models.map((model) => {
    const size = loaded?.models?.find(({ name }) => name === model.id)?.context_length
    return size ? { ...model, contextTokens: size } : model
  })
}

export type FoundProvider = Omit<Provider, 'id'>

/** Asks at the usual address of Ollama and of LM Studio, or where the environment says they are. */
export async function findLocal(
  upstream: Upstream,
  env: NodeJS.ProcessEnv,
): Promise<FoundProvider[]> {
  const places = [
    [OLLAMA, env.OLLAMA_HOST],
    [LM_STUDIO, env.LM_STUDIO_HOST],
  ] as const
  const looks = places.map(async ([{ id, name, baseUrl: usual }, host]) => {
    const url = new URL(host?.includes('://') ? new URL('/v1', host) : usual)
    if (host && !host.includes('://')) url.host = host
    const endpoint = { id, preset: id, baseUrl: url.href }
    const models = await fetchModels(upstream, endpoint, LOOK_TIMEOUT_MS)
    return { name, preset: id, baseUrl: url.href, models }
  })
  const outcomes = await Promise.allSettled(looks)
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []))
}
