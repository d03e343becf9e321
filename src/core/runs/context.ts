import type { AppContext } from '../store/transact'
import type { HostTools } from '../api/tools'
import type { Delta, Models } from '../llm/port'
import type { Ask, Plan, Run, RunError, Settings } from '../schema'
import type { LeaseHandle } from './lease'
import type { Journal } from './journal'

export interface LiveEvent {
  runId: string
  stepKey: string
  delta: Delta
}

/** All that lies outside the core. */
export interface RuntimeDeps extends AppContext {
  models: Models
  hostTools: HostTools
  onLive?(event: LiveEvent): void
}

/** What a run's steps work with, while one runner holds it. */
export interface RunContext extends RuntimeDeps {
  /** As it was claimed. */
  run: Run
  plan: Plan
  settings: Settings
  lease: LeaseHandle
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
