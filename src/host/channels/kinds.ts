import type { ChannelKindId } from '@core/schema'
import type { ChannelKind } from './kind'

/** Each is loaded on first use. */
const KINDS: Record<ChannelKindId, () => Promise<ChannelKind>> = {
  telegram: async () => (await import('./telegram')).telegram,
  ntfy: async () => (await import('./ntfy')).ntfy,
  mail: async () => (await import('./mail')).mail,
  slack: async () => (await import('./slack')).slack,
  discord: async () => (await import('./discord')).discord,
  json: async () => (await import('./json')).json,
}

export const loadKind = (id: ChannelKindId): Promise<ChannelKind> => KINDS[id]()
