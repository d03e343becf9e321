import type { Ctx } from '../ctx'
import { InputError, messageOf } from '../errors'
import type { HostFetch } from '../ports/host'
import type { ModelRef, Prices, Provider, Settings } from '../records'
import { list, read } from '../store/transact'
import { isLocal } from './address'
import { explain, hostDown, mend } from './failure'
import { ENVIRONMENT_ID, presetOf } from './presets'
import { listModels, readEnvironment, type Environment } from './proxy'

const DEMO_MODEL: ModelRef = { providerId: 'demo', model: 'scripted' }

export const DEMO_PROVIDER: Provider = {
  id: DEMO_MODEL.providerId,
  name: 'Demo',
  preset: 'demo',
  baseUrl: 'http://localhost',
  models: [{ id: DEMO_MODEL.model, prices: { inputPerMillion: 0, outputPerMillion: 0 } }],
}

/** A model, with all that it takes to call it. */
export interface Target {
  provider: Provider
  model: string
  contextTokens: number
  prices?: Prices
}

/** A server that holds less says so, and the request is then fitted again. */
const USUAL_CONTEXT_TOKENS = 128_000
/** A page can outlive its host, which may come back with another environment. */
const ENVIRONMENT_FRESH_MS = 10_000

export const assumedContext = ({ preset }: Pick<Provider, 'preset'>): number =>
  presetOf(preset).contextTokens ?? USUAL_CONTEXT_TOKENS

export function targetOf(provider: Provider, model: string): Target {
  const info = provider.models.find(({ id }) => id === model)
  const contextTokens = info?.contextTokens ?? assumedContext(provider)
  return { provider, model, contextTokens, prices: info?.prices }
}

export const sameModel = (a: ModelRef | null, b: ModelRef | null): boolean =>
  a?.providerId === b?.providerId && a?.model === b?.model

export const refOf = ({ provider, model }: Target): ModelRef => ({ providerId: provider.id, model })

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
  return [{ ...given, models: [...kept, ...added] }, ...saved]
}

/** What answers when no default is set. Its model is empty when only the server can name one. */
export function automaticModel(environment: Environment, rows: Provider[]): ModelRef {
  const [provider] = providersOf(environment, rows)
  if (!provider) return DEMO_MODEL
  return { providerId: provider.id, model: environment.model ?? provider.models[0]?.id ?? '' }
}

export type Choose = (wanted: ModelRef | null, settings: Settings) => Promise<Target>

export function createChooser({ store, clock }: Ctx, hostFetch: HostFetch): Choose {
  let known: { environment: Environment; at: number } | undefined

  async function environment(): Promise<Environment> {
    if (!known || Math.abs(clock.now() - known.at) > ENVIRONMENT_FRESH_MS) {
      const fresh = await readEnvironment(hostFetch).catch((error: unknown) => {
        throw error instanceof InputError
          ? mend('fatal', error.message)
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
    throw mend('fatal', `The provider of "${model}" is no longer set up. Pick another model.`)
  }

  async function firstServed(provider: Provider): Promise<string> {
    const served = await listModels(hostFetch, provider).catch((error: unknown) => {
      throw explain(error, { provider, model: '' }, clock.now())
    })
    const ids = served.map(({ id }) => id)
    // Among the models of a paid service, the first may well be the dearest.
    if (ids[0] && (ids.length === 1 || isLocal(provider.baseUrl))) return ids[0]
    const offer = ids[0] ? `Its models include ${ids.slice(0, 8).join(', ')}.` : 'It lists none.'
    throw mend('fatal', `Name a model of ${provider.name} in ZOD_MODEL or in Settings. ${offer}`)
  }

  return async (wanted, settings) => {
    // A choice may name only a model, and then leaves its provider to the next in line.
    const choices = wanted?.providerId ? [wanted] : [wanted, settings.defaultModel]
    const picked = choices.find((choice) => choice?.providerId)
    const rows = picked ? undefined : await list(store, { table: 'providers', index: 'id' })
    const ref = picked ?? automaticModel(await environment(), rows ?? [])
    const provider = await providerOf(ref, rows)
    const asked = choices.find((choice) => choice?.model) ?? ref
    const named = provider === DEMO_PROVIDER ? DEMO_MODEL.model : asked.model
    const model = named || (await firstServed(provider))
    return targetOf(provider, model)
  }
}
