import type { Ctx } from '../ctx'
import type { HostTools } from '../ports/host'
import type { Delta, Models } from '../ports/models'
import type { Ask, Plan, Run, RunError, Settings } from '../records'
import type { Hold } from './hold'
import type { Journal } from './journal'

export interface LiveEvent {
  runId: string
  stepKey: string
  delta: Delta
}

/** All that lies outside the core. */
export interface World extends Ctx {
  models: Models
  hostTools: HostTools
  onLive?(event: LiveEvent): void
}

/** What a run's steps work with, while one runner holds it. */
export interface RunEnv extends World {
  /** As it was claimed. */
  run: Run
  plan: Plan
  settings: Settings
  hold: Hold
  journal: Journal
  signal: AbortSignal
  /** For the user, on the ended run. */
  notes: Set<string>
}

/** Thrown to give up the slot: until the user has answered, or for a backoff. */
export class Parked extends Error {
  override name = 'Parked'

  constructor(readonly until: { asks: Ask[] } | { backoffMs: number }) {
    super('The run is parked.')
  }
}

/** A failure that is the run's own, and no bug. */
export class RunFailure extends Error {
  override name = 'RunFailure'

  constructor(
    message: string,
    readonly details: {
      fix?: RunError['fix']
      partialText?: string
      /** See `Ending`. */
      excused?: boolean
      repeated?: boolean
    } = {},
  ) {
    super(message)
  }
}
