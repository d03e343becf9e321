import type { Clock } from './ports/clock'
import type { HostFetch } from './ports/host'
import type { Store } from './store/port'

/** What an action on Zod's own data needs. */
export interface Ctx {
  store: Store
  clock: Clock
}

export interface HostCtx extends Ctx {
  hostFetch: HostFetch
}
