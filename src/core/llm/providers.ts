import { callHost, type ApiContext, type HostFetch } from '../api/client'
import type { ModelFacts } from '../api/types'
import type { ModelInfo, ModelRef, ModelReply, Prices, Provider } from '../schema'
import { queries } from '../store/queries'
import { list, transact } from '../store/transact'
import { InputError } from '../util/errors'
import { sameValue } from '../util/json'
import { quoteNames } from '../util/text'
import { parseBaseUrl } from './address'
import { askModel } from './ask'
import { DEMO_PROVIDER, providersOf, targetOf, type Target } from './choose'
import { explain } from './failure'
import { ON_DEVICE_ID } from './on-device'
import type { ModelRequest } from './port'
import { ENVIRONMENT_ID } from './presets'
import { describeModels, listModels, readEnvironment } from './proxy'

/** With no `key` the saved one stays, and an empty one removes it. */
export type ProviderDraft = Provider & { key?: string }

const MIN_CONTEXT_TOKENS = 512

function checked(draft: ProviderDraft): ProviderDraft {
  const name = draft.name.trim()
  const baseUrl = parseBaseUrl(draft.baseUrl)
  if (!name) throw new InputError('Give the provider a name.', 'name')
  for (const { id, contextTokens = MIN_CONTEXT_TOKENS, prices } of draft.models) {
    if (!Number.isInteger(contextTokens) || contextTokens < MIN_CONTEXT_TOKENS) {
      const rule = `a whole number of tokens, at least ${MIN_CONTEXT_TOKENS}`
      throw new InputError(`The context of ${id} must be ${rule}.`, 'models')
    }
    if (prices && !(prices.inputPerMillion >= 0 && prices.outputPerMillion >= 0)) {
      throw new InputError(`Give ${id} two prices of zero or more, or none.`, 'models')
    }
    if (!((prices?.cachedPerMillion ?? 0) >= 0)) {
      throw new InputError(`The cached price of ${id} must be zero or more.`, 'models')
    }
  }
  return { ...draft, name, baseUrl }
}

/** The first provider that is saved becomes the default, unless the user has picked a real one. */
export async function saveProvider(
  { store, hostFetch }: ApiContext,
  draft: ProviderDraft,
): Promise<void> {
  const { key, learned, ...provider } = checked(draft)
  const [first] = provider.models
  if (!first) throw new InputError('Add at least one model.', 'models')
  if (key !== undefined) {
    await callHost(hostFetch, 'POST /api/providers/key', { endpoint: { ...provider, key } })
  }
  await transact(store, async (tx) => {
    const saved = await tx.get('providers', provider.id)
    const isNew = provider.id !== ENVIRONMENT_ID && !saved
    const others = await tx.scan(queries.all('providers'))
    const settings = await tx.get('settings', 'app')
    const current = settings?.defaultModel
    const isLeading = current
      ? current.providerId === DEMO_PROVIDER.id
      : others.every(({ id }) => id === ENVIRONMENT_ID)
    const wasDropped =
      current?.providerId === provider.id && !provider.models.some(({ id }) => id === current.model)
    if ((isNew && isLeading) || wasDropped) {
      const defaultModel = { providerId: provider.id, model: first.id }
      tx.put('settings', { ...settings, id: 'app', defaultModel })
    }
    const pricesIn = (row: Provider | undefined, model: string): Prices | undefined =>
      row?.models.find(({ id }) => id === model)?.prices
    // New prices from the user replace what was learned about that model.
    const kept = saved?.learned?.filter(({ model }) =>
      sameValue(pricesIn(saved, model), pricesIn(provider, model)),
    )
    tx.put('providers', { ...provider, ...(kept?.length && { learned: kept }) })
  })
}

/** The environment's provider first, if there is one. */
export async function listProviders({ store, hostFetch }: ApiContext): Promise<Provider[]> {
  const rows = await list(store, queries.all('providers'))
  return providersOf(await readEnvironment(hostFetch), rows)
}

/** Sets a model's prices, context size or effort; an undefined one is cleared. Returns its provider. */
export async function updateModel(
  ctx: ApiContext,
  change: ModelInfo,
  providerName?: string,
): Promise<Provider> {
  const named = (await listProviders(ctx)).filter(
    ({ name }) => name.toLowerCase() === (providerName ?? name).toLowerCase(),
  )
  const serving = named.filter(({ models }) => models.some(({ id }) => id === change.id))
  const [provider, ...others] = serving.length > 0 ? serving : named
  if (!provider) {
    const missing = providerName ? `is named "${providerName}"` : 'is set up. Set OPENAI_BASE_URL'
    throw new InputError(`No provider ${missing}.`)
  }
  if (others.length > 0) {
    throw new InputError(
      `Say which provider serves ${change.id}: ${quoteNames([provider, ...others])}.`,
    )
  }
  const models =
    serving.length > 0
      ? provider.models.map((model) => (model.id === change.id ? { ...model, ...change } : model))
      : [...provider.models, change]
  await saveProvider(ctx, { ...provider, models })
  return { ...provider, models }
}

export async function removeProvider(
  { store, hostFetch }: ApiContext,
  provider: Provider,
): Promise<void> {
  await callHost(hostFetch, 'POST /api/providers/key', { endpoint: provider })
  await transact(store, async (tx) => {
    const settings = await tx.get('settings', 'app')
    const kept = (ref?: ModelRef | null): ModelRef | null =>
      ref && ref.providerId !== provider.id ? ref : null
    tx.put('settings', {
      ...settings,
      id: 'app',
      defaultModel: kept(settings?.defaultModel),
      fallbackModel: kept(settings?.fallbackModel),
    })
    tx.delete('providers', provider.id)
  })
}

export async function offeredModels(ctx: ApiContext, draft: ProviderDraft): Promise<ModelInfo[]> {
  const provider = checked(draft)
  return listModels(ctx.hostFetch, provider).catch((error: unknown) => {
    throw explain(error, { provider, model: '' }, ctx.clock.now())
  })
}

/** Zod's own providers have all their figures in their rows. */
export async function factsAbout(
  hostFetch: HostFetch,
  provider: ProviderDraft,
  models: string[],
): Promise<ModelFacts[]> {
  const isOwn = provider.id === DEMO_PROVIDER.id || provider.id === ON_DEVICE_ID
  return isOwn ? models.map(() => ({})) : describeModels(hostFetch, provider, models)
}

/** A provider's models, each with the size, prices and protocol that a call would use. */
export async function targetsOf(hostFetch: HostFetch, provider: ProviderDraft): Promise<Target[]> {
  const ids = provider.models.map(({ id }) => id)
  const facts = await factsAbout(hostFetch, provider, ids)
  return ids.map((id, index) => targetOf(provider, id, facts[index]))
}

/** Asks the first model for a word, since some servers list their models for any key at all. */
export async function testProvider(
  { hostFetch, clock }: ApiContext,
  draft: ProviderDraft,
  signal: AbortSignal,
): Promise<ModelReply> {
  const provider = checked(draft)
  const [target] = await targetsOf(hostFetch, { ...provider, models: provider.models.slice(0, 1) })
  if (!target) throw new InputError('Add a model to test.', 'models')
  const request: ModelRequest = {
    model: null,
    turns: [{ role: 'user', text: 'Reply with the word OK.' }],
    tools: [
      { name: 'ping', description: 'Not needed.', parameters: { type: 'object', properties: {} } },
    ],
    forbidTools: false,
  }
  return (await askModel({ hostFetch, clock, signal }, request, target, {}, () => undefined)).reply
}
