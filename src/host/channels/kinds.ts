import type { ChannelKindId } from '@core/schema'
import { InputError } from '@core/util/errors'
import type { ChannelKind } from './kind'

/** Each is loaded on first use. */
const KINDS: Partial<Record<ChannelKindId, () => Promise<ChannelKind>>> = {
  telegram: async () => (await import('./telegram')).telegram,
  ntfy: async () => (await import('./ntfy')).ntfy,
  slack: async () => (await import('./slack')).slack,
  discord: async () => (await import('./discord')).discord,
  json: async () => (await import('./json')).json,
}

export function loadKind(id: ChannelKindId): Promise<ChannelKind> {
  const load = KINDS[id]
  if (!load) throw new InputError(`This Zod has no ${id} channel.`)
  return load()
}
