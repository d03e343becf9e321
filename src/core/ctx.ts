import type { Clock } from './ports/clock'
import type { Store } from './store/port'

/** What an action on Zod's own data needs. */
export interface Ctx {
  store: Store
  clock: Clock
}
