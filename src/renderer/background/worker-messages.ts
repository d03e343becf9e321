import type { Destination } from '@core/schema/destination'

/** Wakes the worker, has it catch up, and keeps it alive a while longer. */
export interface Sync {
  type: 'sync'
  /** Main is a runner even without the setting, after a start with `--hidden`. */
  mainRuns: boolean
}

/** The user clicked a notification. */
export interface Navigate {
  type: 'navigate'
  destination: Destination
}

/** From a page to a new worker that still waits for the old one to stop. */
export interface TakeOver {
  type: 'take-over'
}
