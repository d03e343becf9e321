import type { HostCtx } from '../ctx'
import { ModelError, type Models } from '../ports/models'
import type { ModelRef, ModelReply } from '../records'
import { addUsage, NO_USAGE } from '../runs/spend'
import { readSettings } from '../settings'
import { askModel } from './ask'
import { createChooser, refOf, sameModel, type Target } from './choose'
import { prepare, type Quirks } from './request'

export function createModels({ store, clock, hostFetch }: HostCtx): Models {
  const choose = createChooser({ store, clock }, hostFetch)
  const learned = new Map<string, Quirks>()
  const keyOf = ({ provider, model, contextTokens }: Target): string =>
    `${provider.baseUrl} ${model} ${contextTokens}`
  const quirksOf = (target: Target): Quirks => learned.get(keyOf(target)) ?? {}

  return {
    async quote(request) {
      const target = await choose(request.model, await readSettings(store)).catch(asModelError)
      // The call that follows says why, or turns to the fallback.
      if (target instanceof ModelError) return { inputTokens: 0 }
      const { inputTokens } = prepare(request, target, quirksOf(target))
      return { inputTokens, prices: target.prices }
    },

    async call(request, signal, onDelta) {
      const settings = await readSettings(store)
      let asked: ModelRef | null = null

      async function attempt(wanted: ModelRef | null): Promise<ModelReply> {
        const target = await choose(wanted, settings)
        asked = refOf(target)
        const line = { hostFetch, clock, signal }
        const { reply, quirks } = await askModel(line, request, target, quirksOf(target), onDelta)
        learned.set(keyOf(target), quirks)
        return reply
      }

      const first = await attempt(request.model).catch(asModelError)
      if (!(first instanceof ModelError)) return first
      const { fallbackModel } = settings
      if (!fallbackModel || sameModel(fallbackModel, asked)) throw first

      onDelta({ type: 'restart' })
      const second = await attempt(fallbackModel).catch(asModelError)
      if (second instanceof ModelError) throw bothFailed(first, second)
      const note = `The fallback, ${second.model.model}, answered. ${first.message}`
      const usage = addUsage(first.details.usage ?? NO_USAGE, second.usage)
      return { ...second, usage, notes: [note, ...second.notes] }
    },
  }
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
