import type { Lease, RunnerKind, Settings } from '../records'
import { claimRun } from '../runs/claim'
import type { World } from '../runs/env'
import { execute, HandedBack } from '../runs/execute'
import { LeaseLost } from '../runs/lease'
import { postWebhook } from '../runs/webhook'
import { takeTurns } from '../store/turns'

export interface ActiveOptions extends World {
  runner: RunnerKind
  onError(error: unknown): void
}

/** The runs that one runner is at work on. */
export interface ActiveRuns {
  has(runId: string): boolean
  count(): number
  /** Claims the run and sets to work on it. False when another runner was first. */
  claim(runId: string, slot: string, settings: Settings): Promise<boolean>
  /** Resolves once the run is no longer here. A reason aborts it first. */
  leave(runId: string, reason?: Error): Promise<void>
  /** Call it before reading the leases, which cannot show that of a run claimed meanwhile. */
  watchLeases(): (leases: Lease[]) => void
  post(runId: string): Promise<void>
  /** Claims no more, and hands the runs back. */
  close(): Promise<void>
}

interface Entry {
  token: string
  controller: AbortController
  done: Promise<void>
}

export function createActiveRuns(options: ActiveOptions, onLeft: () => void): ActiveRuns {
  const { runner, onError } = options
  const entries = new Map<string, Entry>()
  const claims = new Set<Promise<boolean>>()
  const posts = new Map<string, Promise<void>>()
  // Runs share the row of the day's spend, so side by side their commits would only conflict.
  const world = { ...options, inTurn: takeTurns() }
  let closed = false

  async function launch(runId: string, slot: string, settings: Settings): Promise<boolean> {
    const claim = closed ? undefined : await claimRun(options, { runId, slot, runner, settings })
    if (!claim) return false
    const controller = new AbortController()
    const done = execute(world, claim, controller)
      .catch(onError)
      .finally(() => {
        if (entries.get(runId) === entry) entries.delete(runId)
        onLeft()
      })
    const entry = { token: claim.lease.token, controller, done }
    entries.set(runId, entry)
    return true
  }

  async function leave(runId: string, reason?: Error): Promise<void> {
    const entry = entries.get(runId)
    if (reason) entry?.controller.abort(reason)
    await entry?.done
  }

  function post(runId: string): Promise<void> {
    const posting =
      posts.get(runId) ??
      postWebhook(options, runId)
        .catch(onError)
        .finally(() => posts.delete(runId))
    posts.set(runId, posting)
    return posting
  }

  return {
    leave,
    post,
    has: (runId) => entries.has(runId),
    count: () => entries.size,
    claim(runId, slot, settings) {
      const claiming = launch(runId, slot, settings).finally(() => claims.delete(claiming))
      claims.add(claiming)
      return claiming
    },
    watchLeases() {
      const held = [...entries.values()]
      return (leases) => {
        for (const { token, controller } of held)
          if (!leases.some((lease) => lease.token === token)) controller.abort(new LeaseLost())
      }
    },
    async close() {
      closed = true
      await Promise.allSettled(claims)
      await Promise.all([...entries.keys()].map((id) => leave(id, new HandedBack())))
    },
  }
}
