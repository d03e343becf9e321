// Finds out a model's size, prices and abilities, so that the user need not type them.
import type { ShowResponse } from 'ollama'
import type { Endpoint, ModelFacts } from '@core/api/types'
import { protocolOf } from '@core/llm/choose'
import { Failure } from '@core/llm/failure'
import { CUSTOM, LM_STUDIO, OLLAMA, presetAt } from '@core/llm/presets'
import { ollamaUrl } from '@core/llm/protocols/ollama'
import { InputError } from '@core/util/errors'
import { contextOf, fetchListing, idOf, loadedSizes, pricesOf, type Listed } from './catalog'
import { lookUp, type TableEntry } from './price-table'
import type { Upstream } from './upstream'

/** A run waits for this before its first call. */
const TIMEOUT_MS = 3_000
/** What these serve costs nothing, whatever name the user gave it. */
const LOCAL_SERVERS = [OLLAMA.id, LM_STUDIO.id, 'llama-cpp']

export async function describeModels(
  upstream: Upstream,
  endpoint: Endpoint,
  models: string[],
): Promise<ModelFacts[]> {
  const isLocalServer = LOCAL_SERVERS.includes(endpoint.preset)
  const entries = isLocalServer
    ? []
    : await Promise.all(models.map((model) => lookUp(endpoint.baseUrl, model)))
  const protocol = protocolOf(endpoint)
  const listing = presetAt(endpoint.baseUrl).listsNamesOnly
    ? []
    : await orNothing(fetchListing(upstream, endpoint, TIMEOUT_MS))

  return Promise.all(
    models.map(async (model, index) => {
      // llama-server answers to any name with its one model.
      const listed =
        listing?.find((each) => [model, `${model}:latest`].includes(idOf(each))) ??
        listing?.find(({ owned_by }) => owned_by === 'llamacpp' && listing.length === 1)
      const mayBeOllama =
        protocol === 'ollama' ||
        endpoint.preset === OLLAMA.id ||
        // Ollama gives every model a tag.
        presetAt(endpoint.baseUrl) === OLLAMA ||
        (endpoint.preset === CUSTOM.id && listed?.id?.includes(':'))
      const fromOllama = mayBeOllama && (await orNothing(askOllama(upstream, endpoint, model)))
      return fromOllama || mergeFacts(listed ?? {}, entries[index] ?? {})
    }),
  )
}

/** The call that follows meets the same fault, and reports it. */
function orNothing<T>(asking: Promise<T>): Promise<T | undefined> {
  return asking.catch((error: unknown) => {
    if (error instanceof Failure || error instanceof InputError) return undefined
    throw error
  })
}

function mergeFacts(listed: Listed, entry: TableEntry): ModelFacts {
  const { capabilities } = listed
  const table = listed.owned_by === 'llamacpp' ? {} : entry
  const [statedContext, statedPrices] = [contextOf(listed), pricesOf(listed)]
  const tokens = statedContext ?? table.contextTokens
  const prices = statedPrices ?? table.prices
  return {
    context: tokens ? { tokens, source: statedContext ? 'server' : 'table' } : undefined,
    pricing: prices && { prices, source: statedPrices ? 'server' : 'table' },
    maxOutputTokens:
      listed.max_completion_tokens ??
      listed.top_provider?.max_completion_tokens ??
      (listed.max_input_tokens ? listed.max_tokens : undefined) ??
      undefined,
    noEffortLevels: capabilities?.thinking?.types?.adaptive?.supported === false || undefined,
  }
}

/** Undefined when the server is not Ollama after all. */
async function askOllama(
  upstream: Upstream,
  endpoint: Endpoint,
  model: string,
): Promise<ModelFacts | undefined> {
  const shown = await upstream(endpoint, (client) =>
    client.post<Partial<ShowResponse> | undefined>(ollamaUrl(endpoint.baseUrl, 'show'), {
      body: { model },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }),
  )
  if (!shown?.model_info && !shown?.capabilities) return undefined
  const [, trained] =
    Object.entries(shown.model_info ?? {}).find(([key]) => /^[^.]+\.context_length$/.test(key)) ??
    []
  const defaultTokens = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? '')?.[1]) || undefined
  const loaded = await loadedSizes(upstream, endpoint)
  return {
    context: typeof trained === 'number' ? { tokens: trained, source: 'server' } : undefined,
    seesImages: shown.capabilities?.includes('vision'),
    ollama: { defaultTokens, loadedTokens: loaded.get(model) ?? loaded.get(`${model}:latest`) },
  }
}
