import type { ModelRef, ModelReply } from '../schema'
import type { Store } from '../store/port'
import { readSettings } from '../store/settings'
import { sameModel } from './choose'
import { asModelError, ModelError } from './port'

/**
 * Calls `ask`, and after a `ModelError` calls it again with the fallback model, if one is set. The
 * second call gets a note to put on its reply.
 */
export async function withFallback(
  store: Store,
  ask: (fallback?: Fallback) => Promise<ModelReply>,
): Promise<ModelReply> {
  const first = await ask().catch(asModelError)
  if (!(first instanceof ModelError)) return first
  const { fallbackModel: model } = await readSettings(store)
  if (!model || sameModel(model, first.details.model ?? null)) throw first

  const note = `The fallback, ${model.model}, answered. ${first.message}`
  const second = await ask({ model, note }).catch(asModelError)
  if (second instanceof ModelError) throw bothFailed(first, second)
  return second
}

export interface Fallback {
  model: ModelRef
  note: string
}

/** Worth trying again if either fault can pass. */
function bothFailed(first: ModelError, second: ModelError): ModelError {
  const { kind, details } = first.kind === 'fatal' ? second : first
  return new ModelError(kind, `${first.message}\nThe fallback failed too. ${second.message}`, {
    retryAfterMs: details.retryAfterMs,
    partialText: first.details.partialText || second.details.partialText,
    fix: first.details.fix ?? second.details.fix,
  })
}
