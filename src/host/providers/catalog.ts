import type { ModelCapabilities } from '@anthropic-ai/sdk/resources/models'
import type { Endpoint, FoundProvider } from '@core/api/types'
import { protocolOf } from '@core/llm/choose'
import { Failure } from '@core/llm/failure'
import { LM_STUDIO, OLLAMA } from '@core/llm/presets'
import { ollamaUrl } from '@core/llm/protocols/ollama'
import type { ModelInfo, Prices } from '@core/schema'
import type { Upstream } from './upstream'

/** The standard gives only `id` and `owned_by`. The rest is what particular servers add. */
export interface Listed {
  id?: string
  name?: string
  owned_by?: string
  context_length?: number
  context_window?: number
  max_context_length?: number
  max_model_len?: number
  max_input_tokens?: number
  meta?: { n_ctx?: number }
  max_tokens?: number | null
  max_completion_tokens?: number | null
  top_provider?: { max_completion_tokens?: number | null }
  capabilities?: Partial<ModelCapabilities> | null
  /** US dollars for one token. */
  pricing?: Partial<
    Record<'prompt' | 'completion' | 'input_cache_read' | 'input_cache_write', string>
  >
}

const TIMEOUT_MS = 15_000
const LOOK_TIMEOUT_MS = 3_000
const NOT_FOR_CHAT = /embed|whisper|tts|dall-e|moderation|rerank|transcribe|gpt-image|imagen/i

export function fetchListing(
  upstream: Upstream,
  endpoint: Endpoint,
  timeoutMs: number,
): Promise<Listed[]> {
  return upstream(endpoint, async (client) => {
    const page = await client.get<Listed[] | { data?: Listed[] | null } | string | undefined>(
      '/models',
      {
        signal: AbortSignal.timeout(timeoutMs),
        // Anthropic lists twenty at a time.
        ...(protocolOf(endpoint) === 'anthropic' && { query: { limit: 1000 } }),
      },
    )
    if (typeof page === 'string') throw new Failure({ cause: 'not-api', message: '' })
    const listed = Array.isArray(page) ? page : page?.data
    return Array.isArray(listed) ? listed : []
  })
}

/** The chat models that a server offers, with the sizes and prices that it states. */
export async function fetchModels(
  upstream: Upstream,
  endpoint: Endpoint,
  timeoutMs = TIMEOUT_MS,
): Promise<ModelInfo[]> {
  const listing = await fetchListing(upstream, endpoint, timeoutMs)
  const loaded = endpoint.preset === OLLAMA.id ? await loadedSizes(upstream, endpoint) : undefined
  return listing
    .map((listed) => ({
      id: idOf(listed),
      contextTokens: loaded?.get(idOf(listed)) ?? contextOf(listed),
      prices: pricesOf(listed),
    }))
    .filter(({ id }) => id && !NOT_FOR_CHAT.test(id))
}

/** The context of each model that Ollama has in memory. */
export async function loadedSizes(
  upstream: Upstream,
  endpoint: Endpoint,
): Promise<Map<string, number | undefined>> {
  const running = await upstream(endpoint, (client) =>
    client.get<{ models?: Listed[] } | undefined>(ollamaUrl(endpoint.baseUrl, 'ps'), {
      signal: AbortSignal.timeout(LOOK_TIMEOUT_MS),
    }),
  ).catch(() => undefined)
  return new Map(running?.models?.map(({ name = '', context_length }) => [name, context_length]))
}

export const idOf = ({ id = '' }: Listed): string => id.replace(/^models\//, '')

export const contextOf = (listed: Listed): number | undefined =>
  listed.context_length ||
  listed.context_window ||
  listed.max_context_length ||
  listed.max_model_len ||
  listed.max_input_tokens ||
  listed.meta?.n_ctx ||
  undefined

export function pricesOf({ pricing }: Listed): Prices | undefined {
  // OpenRouter gives -1 for a price that depends on the route.
  const perMillion = (perToken?: string): number | undefined =>
    Number(perToken) >= 0 ? Number((Number(perToken) * 1e6).toPrecision(9)) : undefined
  const inputPerMillion = perMillion(pricing?.prompt)
  const outputPerMillion = perMillion(pricing?.completion)
  if (inputPerMillion === undefined || outputPerMillion === undefined) return undefined
  return {
    inputPerMillion,
    outputPerMillion,
    cachedPerMillion: perMillion(pricing?.input_cache_read),
    cacheWritePerMillion: perMillion(pricing?.input_cache_write),
  }
}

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
