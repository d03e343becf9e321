import type { ApiContext } from '../api/client'
import type { ModelFacts } from '../api/types'
import type { ModelRef, ModelReply, Settings, Usage } from '../schema'
import { readSettings } from '../store/settings'
import { MINUTE_MS } from '../util/clock'
import { askModel } from './ask'
import { createChooser, refOf, sameModel, targetOf, type Choice, type Target } from './choose'
import { explain } from './failure'
import { ModelError, type ModelRequest, type Models } from './port'
import { factsAbout } from './providers'
import { COMMON_OUTPUT_LIMIT, type Quirks } from './quirks'
import { prepare } from './request'
import { addUsage, NO_USAGE, uncachedPrices } from './usage'

/** Servers are restarted with other sizes, and accounts get other limits. */
const KNOWN_FOR_MS = 30 * MINUTE_MS

/** What a runner has found out about one model. */
interface Known {
  facts?: Promise<ModelFacts>
  quirks: Quirks
  since: number
}

interface Found {
  target: Target
  known: Known
}

export function createModels({ store, clock, hostFetch }: ApiContext): Models {
  const choose = createChooser({ store, clock }, hostFetch)
  const cache = new Map<string, Known>()

  function keyOf({ provider, model }: Choice): string {
    const info = provider.models.find(({ id }) => id === model)
    return JSON.stringify([provider.baseUrl, provider.protocol, model, info?.contextTokens])
  }

  async function find(wanted: ModelRef | null, settings: Settings): Promise<Found> {
    const choice = await choose(wanted, settings)
    const { provider, model } = choice
    let known = cache.get(keyOf(choice))
    if (!known || Math.abs(clock.now() - known.since) > KNOWN_FOR_MS) {
      cache.set(keyOf(choice), (known = { quirks: {}, since: clock.now() }))
    }
    known.facts ??= factsAbout(hostFetch, provider, [model]).then(([first = {}]) => first)
    const facts = await known.facts.catch((error: unknown) => {
      cache.delete(keyOf(choice))
      throw explain(error, choice, clock.now())
    })
    return { target: targetOf(provider, model, facts), known }
  }

  return {
    async quote(request) {
      const found = await find(request.model, await readSettings(store)).catch(asModelError)
      // The call that follows says why, or turns to the fallback.
      if (found instanceof ModelError) return { inputTokens: 0 }
      const { target, known } = found
      const { inputTokens, longestAnswer } = prepare(request, target, known.quirks)
      const prices = target.prices && uncachedPrices(target.prices, inputTokens)
      return { inputTokens, maxOutputTokens: Math.max(1, longestAnswer), prices }
    },

    async call(request, signal, onDelta) {
      const settings = await readSettings(store)
      let firstTarget: Target | undefined

      async function ask({ target, known }: Found, fitted: ModelRequest): Promise<ModelReply> {
        firstTarget ??= target
        try {
          const transport = { hostFetch, clock, signal }
          const { reply, quirks } = await askModel(transport, fitted, target, known.quirks, onDelta)
          known.quirks = quirks
          return reply
        } catch (error) {
          // A server that was down has stated nothing, and one that refuses may have changed.
          if (!signal.aborted) known.facts = undefined
          throw error
        }
      }

      const first = await find(request.model, settings)
        .then((found) => ask(found, request))
        .catch(asModelError)
      if (!(first instanceof ModelError)) return first
      const { fallbackModel } = settings
      if (!fallbackModel || (firstTarget && sameModel(fallbackModel, refOf(firstTarget))))
        throw first

      onDelta({ type: 'restart' })
      const second = await find(fallbackModel, settings)
        .then((found) =>
          ask(found, forFallback(found.target, firstTarget, request, first.details.usage)),
        )
        .catch(asModelError)
      if (second instanceof ModelError) throw bothFailed(first, second)
      const note = `The fallback, ${second.model.model}, answered. ${first.message}`
      const usage = addUsage(first.details.usage ?? NO_USAGE, second.usage)
      return { ...second, usage, notes: [note, ...second.notes] }
    },
  }
}

/** The allowance was worked out for one call at the first model's price, so it may be too much now. */
function forFallback(
  fallback: Target,
  first: Target | undefined,
  request: ModelRequest,
  used: Usage = NO_USAGE,
): ModelRequest {
  const priceOf = (target?: Target): number => target?.prices?.outputPerMillion ?? 0
  const { maxOutputTokens: limit } = request
  if (!limit) return request
  const most = priceOf(fallback) > priceOf(first) ? COMMON_OUTPUT_LIMIT : Infinity
  return { ...request, maxOutputTokens: Math.max(1, Math.min(limit - used.outputTokens, most)) }
}

/** Anything else, such as the reason of an abort, goes on up. */
function asModelError(error: unknown): ModelError {
  if (error instanceof ModelError) return error
  throw error
}

/** Worth trying again if either fault can pass. */
function bothFailed(first: ModelError, second: ModelError): ModelError {
  const [used, more] = [first.details.usage, second.details.usage]
  const { kind, details } = first.kind === 'fatal' ? second : first
  return new ModelError(kind, `${first.message}\nThe fallback failed too. ${second.message}`, {
    retryAfterMs: details.retryAfterMs,
    partialText: first.details.partialText || second.details.partialText,
    usage: used && more ? addUsage(used, more) : (used ?? more),
    fix: first.details.fix ?? second.details.fix,
  })
}
