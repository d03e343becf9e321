import { InputError } from '../errors'
import type { ModelRef, Provider } from '../records'
import { findNamed } from './values'

/** Two keys, because the names of models hold slashes and colons of their own. */
export interface ModelSpec {
  model?: string
  provider?: string
}

export function modelFromSpec({ model, provider }: ModelSpec, known: Provider[]): ModelRef | null {
  if (model?.trim()) {
    const providerId = provider === undefined ? '' : findNamed('provider', known, provider).id
    return { providerId, model: model.trim() }
  }
  if (provider !== undefined) throw new InputError('"provider" needs "model" as well.')
  return null
}

export function specOfModel(ref: ModelRef | null | undefined, known: Provider[]): ModelSpec {
  return { model: ref?.model, provider: known.find(({ id }) => id === ref?.providerId)?.name }
}
