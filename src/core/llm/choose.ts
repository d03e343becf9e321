import type { HostFetch } from '../api/client'
import type { Environment, ModelFacts } from '../api/types'
import type { Effort, ModelRef, Prices, ProtocolId, Provider, Settings } from '../schema'
import { queries } from '../store/queries'
import { list, read, type AppContext } from '../store/transact'
import { InputError, messageOf } from '../util/errors'
import { isLocal } from './address'
import { explain, hostDown, providerError } from './failure'
import { learnedAbout } from './learned'
import { ENVIRONMENT_ID, OLLAMA, OLLAMA_DEFAULT_CONTEXT, presetAt } from './presets'
import { listModels, readEnvironment } from './proxy'

const DEMO_MODEL: ModelRef = { providerId: 'demo', model: 'scripted' }

export const DEMO_PROVIDER: Provider = {
  id: DEMO_MODEL.providerId,
  name: 'Demo',
  preset: 'demo',
  baseUrl: 'http://localhost',
  models: [{ id: DEMO_MODEL.model, prices: { inputPerMillion: 0, outputPerMillion: 0 } }],
}

/** Where a model's size or prices come from. */
export type Source = 'user' | 'server' | 'table' | 'learned' | 'assumed'

/** A model, with all that it takes to call it. */
export interface Target {
  provider: Provider
  model: string
  facts: ModelFacts
  protocol: ProtocolId
  contextTokens: number
  prices?: Prices
  /** The prices before anything was learned from the provider's bills. */
  listedPrices?: Prices
  effort?: Effort
  sources: { context: Source; prices?: Source }
}

/** A server that holds less says so, and the request is then fitted again. */
const USUAL_CONTEXT_TOKENS = 128_000
/** The most that Zod asks of Ollama by itself, since a context takes memory on the user's machine. */
const OLLAMA_MAX_CONTEXT = 65_536
/** A page can outlive its host, which may come back with another environment. */
const ENVIRONMENT_FRESH_MS = 10_000

/** The user's figures win over those in `facts`, and what the provider really charges over both. */
export function targetOf(provider: Provider, model: string, facts: ModelFacts = {}): Target {
  const { contextTokens, prices, effort } = provider.models.find(({ id }) => id === model) ?? {}
  const protocol = protocolOf(provider, facts)
  const context = contextTokens
    ? ({ tokens: contextTokens, source: 'user' } as const)
    : knownContext(provider, protocol, facts)
  const listedPrices = prices
    ? withCacheRates(prices, facts.pricing?.prices)
    : facts.pricing?.prices
  const learned = learnedAbout({ provider, model })?.prices
  return {
    ...{ provider, model, facts, protocol, effort, listedPrices },
    contextTokens: context.tokens,
    prices: learned ?? listedPrices,
    sources: {
      context: context.source,
      prices: learned ? 'learned' : prices ? 'user' : facts.pricing?.source,
    },
  }
}

/** Any server can listen on Ollama's port, so Ollama's own API is used only once it has answered. */
export function protocolOf(
  { protocol, preset, baseUrl }: Pick<Provider, 'protocol' | 'preset' | 'baseUrl'>,
  facts: ModelFacts = {},
): ProtocolId {
  if (protocol) return protocol
  const known = preset === OLLAMA.id ? OLLAMA : presetAt(baseUrl)
  return known === OLLAMA && !facts.ollama ? 'chat' : (known.protocol ?? 'chat')
}

function knownContext(
  provider: Provider,
  protocol: ProtocolId,
  { context, ollama }: ModelFacts,
): { tokens: number; source: Source } {
  if (protocol === 'ollama' || (ollama && !provider.protocol)) {
    const most = Math.max(OLLAMA_MAX_CONTEXT, ollama?.defaultTokens ?? 0, ollama?.loadedTokens ?? 0)
    return context && context.tokens <= most ? context : { tokens: most, source: 'assumed' }
  }
  // Through its compatible APIs, Ollama takes no size and cuts a longer prompt without an error.
  if (ollama?.defaultTokens) return { tokens: ollama.defaultTokens, source: 'server' }
  if (ollama || provider.preset === OLLAMA.id)
    return { tokens: OLLAMA_DEFAULT_CONTEXT, source: 'assumed' }
  return context ?? { tokens: USUAL_CONTEXT_TOKENS, source: 'assumed' }
}

/** Where the user gave no prices for the cache, they keep their listed ratio to the input price. */
function withCacheRates(own: Prices, listed: Prices | undefined): Prices {
  if (!listed?.inputPerMillion) return own
  const ratio = own.inputPerMillion / listed.inputPerMillion
  const scaled = (price?: number): number | undefined =>
    price && Number((price * ratio).toPrecision(9))
  return {
    ...own,
    cachedPerMillion: own.cachedPerMillion ?? scaled(listed.cachedPerMillion),
    cacheWritePerMillion: own.cacheWritePerMillion ?? scaled(listed.cacheWritePerMillion),
  }
}

export const sameModel = (a: ModelRef | null, b: ModelRef | null): boolean =>
  a?.providerId === b?.providerId && a?.model === b?.model

export const refOf = ({ provider, model }: Choice): ModelRef => ({ providerId: provider.id, model })

/**
 * The environment's provider, then the saved ones. The environment's row holds only the sizes and
 * prices of its models, and counts only while the environment names the same address.
 */
export function providersOf({ provider: given }: Environment, rows: Provider[]): Provider[] {
  const saved = rows
    .filter(({ id }) => id !== ENVIRONMENT_ID)
    .sort((a, b) => (a.id < b.id ? -1 : 1))
  if (!given) return saved
  const row = rows.find(({ id, baseUrl }) => id === ENVIRONMENT_ID && baseUrl === given.baseUrl)
  const kept = row?.models ?? []
  const added = given.models.filter((model) => !kept.some(({ id }) => id === model.id))
  const learned = rows.find(({ id }) => id === ENVIRONMENT_ID)?.learned
  return [{ ...given, models: [...kept, ...added], ...(learned && { learned }) }, ...saved]
}

/** What answers when no default is set. Its model is empty when only the server can name one. */
export function automaticModel(environment: Environment, rows: Provider[]): ModelRef {
  const [provider] = providersOf(environment, rows)
  if (!provider) return DEMO_MODEL
  return { providerId: provider.id, model: environment.model ?? provider.models[0]?.id ?? '' }
}

export type Choice = Pick<Target, 'provider' | 'model'>
export type Choose = (wanted: ModelRef | null, settings: Settings) => Promise<Choice>

export function createChooser({ store, clock }: AppContext, hostFetch: HostFetch): Choose {
  let known: { environment: Environment; at: number } | undefined

  async function environment(): Promise<Environment> {
    if (!known || Math.abs(clock.now() - known.at) > ENVIRONMENT_FRESH_MS) {
      const fresh = await readEnvironment(hostFetch).catch((error: unknown) => {
        throw error instanceof InputError
          ? providerError('fatal', error.message)
          : hostDown(messageOf(error))
      })
      known = { environment: fresh, at: clock.now() }
    }
    return known.environment
  }

  async function providerOf({ providerId, model }: ModelRef, rows?: Provider[]): Promise<Provider> {
    if (providerId === DEMO_PROVIDER.id) return DEMO_PROVIDER
    const row = rows
      ? rows.find(({ id }) => id === providerId)
      : await read(store, 'providers', providerId)
    const provider =
      providerId === ENVIRONMENT_ID ? providersOf(await environment(), row ? [row] : [])[0] : row
    if (provider) return provider
    // Not the default instead: what was meant for a local model must not go to a remote one.
    throw providerError(
      'fatal',
      `The provider of "${model}" is no longer set up. Pick another model.`,
    )
  }

  async function firstServed(provider: Provider): Promise<string> {
    const served = await listModels(hostFetch, provider).catch((error: unknown) => {
      throw explain(error, { provider, model: '' }, clock.now())
    })
    const ids = served.map(({ id }) => id)
    // Among the models of a paid service, the first may well be the dearest.
    if (ids[0] && (ids.length === 1 || isLocal(provider.baseUrl))) return ids[0]
    const offer = ids[0] ? `Its models include ${ids.slice(0, 8).join(', ')}.` : 'It lists none.'
    throw providerError(
      'fatal',
      `Name a model of ${provider.name} in ZOD_MODEL or in Settings. ${offer}`,
    )
  }

  return async (wanted, settings) => {
    // A choice may name only a model, and then leaves its provider to the next in line.
    const choices = wanted?.providerId ? [wanted] : [wanted, settings.defaultModel]
    const picked = choices.find((choice) => choice?.providerId)
    const rows = picked ? undefined : await list(store, queries.all('providers'))
    const ref = picked ?? automaticModel(await environment(), rows ?? [])
    const provider = await providerOf(ref, rows)
    const asked = choices.find((choice) => choice?.model) ?? ref
    const named = provider === DEMO_PROVIDER ? DEMO_MODEL.model : asked.model
    const model = named || (await firstServed(provider))
    return { provider, model }
  }
}
