import type { Lease, Run, RunnerKind } from '../schema'
import type { GroupCommit } from '../store/group-commit'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { transact, type Transaction } from '../store/transact'
import { sleep, type Clock } from '../util/clock'
import { messageOf } from '../util/errors'
import { newId } from '../util/ids'
import { createMutex } from '../util/mutex'

export const LEASE_MS = 15_000

/** The runner has lost its lease: the run was cancelled, or another runner took it over. */
export class LeaseLost extends Error {
  override name = 'LeaseLost'
}

/** A lease also counts as expired if it ends later than a new one would: the clock was set back. */
export function hasExpired(lease: Lease, now: number): boolean {
  return lease.expiresAt <= now || lease.expiresAt > now + LEASE_MS
}

/** Leases are not archived, so a run that came from another store can name a slot that is not its own. */
export async function leaseOf(tx: Transaction, run: Run): Promise<Lease | undefined> {
  const lease = run.leaseId === null ? undefined : await tx.get('leases', run.leaseId)
  return lease?.runId === run.id ? lease : undefined
}

export async function dropLease(tx: Transaction, run: Run): Promise<void> {
  const lease = await leaseOf(tx, run)
  if (lease) tx.delete('leases', lease.id)
}

/** Expires the leases of a kind of runner that is known to have stopped at `goneAt`. */
export function expireLeases(store: Store, runner: RunnerKind, goneAt: number): Promise<void> {
  return transact(store, async (tx) => {
    for (const { id } of await tx.scan(queries.all('leases'))) {
      const lease = await tx.get('leases', id)
      if (lease?.runner === runner && lease.expiresAt - LEASE_MS <= goneAt)
        tx.put('leases', { ...lease, expiresAt: goneAt })
    }
  })
}

const RENEW_MS = 5_000
const RETRY_DELAYS_MS = [100, 500, 2_000]

/** A read or a commit failed. The run resumes once its lease has expired. */
export class StoreFailed extends Error {
  override name = 'StoreFailed'
}

export class DeadlinePassed extends Error {
  override name = 'DeadlinePassed'
}

export interface CommitContext {
  clock: Clock
  /** Shared by all the runs of a runner. */
  groupCommit: GroupCommit
}

export interface LeaseHandle {
  /** The only way in which a runner writes to its run: one at a time, and only under the lease. */
  commit<R>(work: (tx: Transaction, run: Run) => Promise<R> | R): Promise<R>
  runningMs(): number
  /** Stops renewing. */
  release(): void
}

/** Keeps a lease renewed, and calls `abort` when it is lost or the run's time is up. */
export function keepLease(
  { clock, groupCommit }: CommitContext,
  lease: Lease,
  deadlineMs: number,
  abort: (reason: unknown) => void,
): LeaseHandle {
  let runningMs = lease.runningMs
  let countedAt = clock.now()
  const ownCommits = createMutex()
  let cancelRenewal = scheduleRenewal()

  function countTime(): number {
    const now = clock.now()
    const elapsedMs = now - countedAt
    countedAt = now
    // Renewals come far more often than this, so a longer gap was sleep.
    if (elapsedMs > 0 && elapsedMs < LEASE_MS) runningMs += elapsedMs
    return runningMs
  }

  function scheduleRenewal(): () => void {
    const leftMs = deadlineMs - runningMs
    return clock.after(leftMs > 0 ? Math.min(RENEW_MS, leftMs) : RENEW_MS, () => {
      if (countTime() >= deadlineMs) abort(new DeadlinePassed())
      cancelRenewal = scheduleRenewal()
      commit(() => undefined).catch(abort)
    })
  }

  async function commitNow<R>(work: (tx: Transaction, run: Run) => Promise<R> | R): Promise<R> {
    const sent = new Map<string, R>()
    async function attempt(tx: Transaction): Promise<R> {
      const [held, run] = await Promise.all([
        tx.get('leases', lease.id),
        tx.get('runs', lease.runId),
      ])
      if (held?.token !== lease.token || run?.status !== 'running') throw new LeaseLost()
      // An earlier try got no answer, but did go through.
      if (sent.has(held.commitId)) return sent.get(held.commitId) as R
      const commitId = newId()
      tx.put('leases', {
        ...held,
        commitId,
        expiresAt: clock.now() + LEASE_MS,
        runningMs: countTime(),
      })
      const result = await work(tx, run)
      sent.set(commitId, result)
      return result
    }

    for (let tries = 0; ; tries++) {
      try {
        // A retry goes alone, in case it was another run's row that the store refused.
        return await groupCommit(attempt, { alone: tries > 0 })
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[tries]
        if (!(error instanceof StoreFailed) || delayMs === undefined) throw error
        await sleep(clock, delayMs)
      }
    }
  }

  function commit<R>(work: (tx: Transaction, run: Run) => Promise<R> | R): Promise<R> {
    return ownCommits(() => commitNow(work))
  }

  return { commit, runningMs: countTime, release: () => cancelRenewal() }
}

/** Marks the store's failures, so that they can be told from those of the work in a commit. */
export const markFailures = (store: Store): Store => ({
  get: (table, id) => store.get(table, id).catch(storeFailed),
  scan: (scan) => store.scan(scan).catch(storeFailed),
  commit: (batch) => store.commit(batch).catch(storeFailed),
})

function storeFailed(cause: unknown): never {
  throw new StoreFailed(messageOf(cause), { cause })
}
