import type { HostTools } from '../api/tools'
import type { Delta, ModelRequest, Models } from '../llm/port'
import { chatAccess, effectiveAccess, promptAccess, type Permission } from '../policy/access'
import type { Ask, Harness, Plan, Run, RunError, Settings } from '../schema'
import { read, type AppContext } from '../store/transact'
import type { Journal } from './journal'
import type { LeaseHandle } from './lease'
import type { Recording } from './recording'

export interface LiveEvent {
  runId: string
  stepKey: string
  delta: Delta
}

/** What the core needs from outside. Tests pass a fake clock here. */
export interface RuntimeDeps extends AppContext {
  models: Models
  hostTools: HostTools
  onLive?(event: LiveEvent): void
  /** Whether its replies are read in the app, which draws cards. By default, a terminal's are not. */
  showsCards?(): boolean
}

/** What a run's steps work with, for as long as this runner has its lease. */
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
  /** For a replay: the tool results of the original run, if that is still kept. */
  recording?: Recording
  /** Sees each request, also one whose reply is in the journal. */
  onRequest?(stepKey: string, request: ModelRequest): void
}

/** The time that the model and the tools are told. */
export const toldTime = ({ run, clock }: RunContext): number => run.replay?.at ?? clock.now()

export const historySessionOf = ({ replay, sessionId }: Run): string | null =>
  replay ? replay.sessionId : sessionId

/** Thrown to give up the slot: until the user has answered, or for a backoff. */
export class Parked extends Error {
  override name = 'Parked'

  constructor(readonly until: { asks: Ask[] } | { backoffMs: number }) {
    super('The run is parked.')
  }
}

/** An expected failure of a run, with a message for the user. */
export class RunFailure extends Error {
  override name = 'RunFailure'

  constructor(
    message: string,
    readonly details: {
      fix?: RunError['fix']
      inTask?: RunError['inTask']
      partialText?: string
      /** See `Ending`. */
      countsTowardPause?: boolean
      alreadyReported?: boolean
    } = {},
  ) {
    super(message)
  }
}

/**
 * Picks the error to throw. A failure wins over waiting, and parallel steps' questions are merged.
 */
export function mostSerious(interruptions: unknown[]): unknown {
  const parked = interruptions.filter((error) => error instanceof Parked)
  const others = interruptions.filter((error) => !(error instanceof Parked))
  if (others.length > 0) return others.find((error) => !(error instanceof RunFailure)) ?? others[0]
  const asks = parked.flatMap(({ until }) => ('asks' in until ? until.asks : []))
  return asks.length > 0 ? new Parked({ asks }) : parked[0]
}

/** Read again for each call, so that taking a permission back also stops a run that is in progress. */
export async function permissionsOf({ store, run, plan }: RunContext): Promise<Permission[]> {
  const harnessOf = async (id: string | null | undefined): Promise<Harness | undefined> =>
    id ? read(store, 'harnesses', id) : undefined
  const edit = run.replay?.edit
  if (run.taskId !== null) {
    const saved = await read(store, 'tasks', run.taskId)
    const task = saved && { ...saved, ...edit }
    return task ? effectiveAccess(task, await harnessOf(task.harnessId)) : []
  }
  const typed = promptAccess(edit?.prompt ?? '')
  const session = await read(store, 'sessions', historySessionOf(run) ?? '')
  if (!session) return []
  return [...chatAccess(session, await harnessOf(plan.harness?.id), plan.folders), ...typed]
}
