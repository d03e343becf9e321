import type { ApiContext } from '../api/client'
import type { ModelFacts } from '../api/types'
import type { ModelRef } from '../schema'
import { readSettings } from '../store/settings'
import { MINUTE_MS } from '../util/clock'
import { askModel } from './ask'
import { createChooser, refOf, targetOf, type Choice, type Target } from './choose'
import { explain } from './failure'
import { ModelError, type Models } from './port'
import { factsAbout } from './providers'
import { type Quirks } from './quirks'
import { prepare } from './request'
import { uncachedPrices } from './usage'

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

  async function find(wanted: ModelRef | null): Promise<Found> {
    const choice = await choose(wanted, await readSettings(store))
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
      const { target, known } = await find(request.model)
      const { provider, model } = target
      const { inputTokens, longestAnswer } = prepare(request, target, known.quirks)
      const prices = target.prices && uncachedPrices(target.prices, inputTokens)
      return { provider, model, inputTokens, maxOutputTokens: Math.max(1, longestAnswer), prices }
    },

    async call(request, signal, onDelta, onBill) {
      const { target, known } = await find(request.model)
      try {
        const transport = { hostFetch, clock, signal }
        const asked = await askModel(transport, request, target, known.quirks, onDelta, onBill)
        known.quirks = asked.quirks
        return asked.reply
      } catch (error) {
        // A server that was down has stated nothing, and one that refuses may have changed.
        if (!signal.aborted) known.facts = undefined
        if (error instanceof ModelError) error.details.model = refOf(target)
        throw error
      }
    },
  }
}
