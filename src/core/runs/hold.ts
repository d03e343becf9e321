import type { Ctx } from '../ctx'
import { messageOf } from '../errors'
import { newId } from '../ids'
import { sleep } from '../ports/clock'
import type { Lease, Run } from '../records'
import { transact, type Transaction } from '../store/transact'
import { takeTurns, type InTurn } from '../store/turns'
import { LEASE_MS, LeaseLost } from './lease'

const RENEW_MS = 5_000
const RETRY_DELAYS_MS = [100, 500, 2_000]

/** The store would not take a commit. The run is left for its lease to lapse. */
export class StoreFailed extends Error {
  override name = 'StoreFailed'
}

export class DeadlinePassed extends Error {
  override name = 'DeadlinePassed'
}

export interface Hold {
  /** The only way in which a runner writes to its run: one at a time, and only under the lease. */
  commit<R>(work: (tx: Transaction, run: Run) => Promise<R> | R): Promise<R>
  runningMs(): number
  /** Stops renewing. */
  release(): void
}

/** Keeps a lease renewed, and calls `abort` when it is lost or the run's time is up. */
export function holdLease(
  { store, clock, inTurn }: Ctx & { inTurn: InTurn },
  lease: Lease,
  deadlineMs: number,
  abort: (reason: unknown) => void,
): Hold {
  let runningMs = lease.runningMs
  let countedAt = clock.now()
  const inOrder = takeTurns()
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
        return await inTurn(() => transact(marking, attempt))
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[tries]
        if (!(error instanceof StoreFailed) || delayMs === undefined) throw error
        await sleep(clock, delayMs)
      }
    }
  }

  function commit<R>(work: (tx: Transaction, run: Run) => Promise<R> | R): Promise<R> {
    return inOrder(() => commitNow(work))
  }

  const marking: typeof store = {
    get: (table, id) => store.get(table, id).catch(storeFailed),
    scan: (scan) => store.scan(scan).catch(storeFailed),
    commit: (batch) => store.commit(batch).catch(storeFailed),
  }

  return { commit, runningMs: countTime, release: () => cancelRenewal() }
}

function storeFailed(cause: unknown): never {
  throw new StoreFailed(messageOf(cause), { cause })
}
