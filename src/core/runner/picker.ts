import { freeSlots, isReady } from '../runs/claim'
import type { Lease, Run, RunnerKind, Settings } from '../schema'
import { isPaused } from '../store/settings'
import type { Queue } from './due-work'

/** Whoever sent a chat message starts it. Others step in only if that has not happened. */
const CHAT_GRACE_MS = 3_000

/** A runner that is not the preferred one ticks this much later, so as not to slow that one. */
export const followerDelayMs = ({ firstPickMs }: Settings): number => Math.min(150, firstPickMs)

export interface Picks {
  picks: { runId: string; slot: string }[]
  /** The scheduled runs that it would have picked next, with more slots. */
  backlog: string[]
  /** When this runner may claim a run that it skipped this time. */
  nextAt: number
}

/**
 * Chooses the runs to claim. This is only a preference: the claim's commit is what prevents a
 * double run.
 */
export function createPicker(
  runner: RunnerKind,
  isPreferred: (settings: Settings) => boolean,
): (queue: Queue, settings: Settings, now: number) => Picks {
  let seenSince = new Map<string, number>()

  function graceMs(run: Run, settings: Settings): number {
    // A turn from a channel has no sender that would start it.
    if (run.trigger !== 'chat' || run.replyTo !== undefined)
      return isPreferred(settings) ? 0 : settings.firstPickMs - followerDelayMs(settings)
    return runner === 'page' && run.startedAt !== null ? 0 : CHAT_GRACE_MS
  }

  return ({ leases, runs }, settings, now) => {
    const slots = freeSlots(leases, settings)
    const picks: Picks['picks'] = []
    const seen = new Map<string, number>()
    let nextAt = Infinity
    for (const run of runs) {
      const slot = run.trigger === 'chat' ? run.id : slots[0]
      if (slot === undefined) continue
      if (isPaused(settings, now) && isBlockedByPause(run)) {
        nextAt = Math.min(nextAt, settings.pausedUntil ?? Infinity)
      } else if (!isReady(run, now)) {
        nextAt = Math.min(nextAt, run.readyAt ?? Infinity)
      } else {
        const since = Math.min(seenSince.get(run.id) ?? now, now)
        const takeAt = since + graceMs(run, settings)
        seen.set(run.id, since)
        if (takeAt > now) nextAt = Math.min(nextAt, takeAt)
        else picks.push({ runId: run.id, slot })
        if (takeAt <= now && slot === slots[0]) slots.shift()
      }
    }
    seenSince = seen
    const isBacklogged = (run: Run): boolean =>
      run.trigger !== 'chat' && run.trigger !== 'manual' && !seen.has(run.id) && isReady(run, now)
    const mayGoOn =
      isPreferred(settings) && !isPaused(settings, now) && !hasTooManyActive(leases, settings)
    return { picks, nextAt, backlog: mayGoOn ? runs.filter(isBacklogged).map(({ id }) => id) : [] }
  }
}

/** So it is for a while after the user has lowered the limit. */
const hasTooManyActive = (leases: Lease[], { maxActiveRuns }: Settings): boolean =>
  leases.filter(({ id, runId }) => id !== runId).length > maxActiveRuns

/** What the user starts, approves or retries goes ahead during Pause all. */
function isBlockedByPause({ trigger, startedAt, backoffMs }: Run): boolean {
  return trigger !== 'chat' && trigger !== 'manual' && (startedAt === null || backoffMs > 0)
}
