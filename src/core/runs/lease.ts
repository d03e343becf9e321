import type { Lease, Run, RunnerKind } from '../records'
import type { Store } from '../store/port'
import { transact, type Transaction } from '../store/transact'

export const LEASE_MS = 15_000

/** The runner no longer holds the run: it was cancelled, or taken over after a pause. */
export class LeaseLost extends Error {
  override name = 'LeaseLost'
}

/** A lease that would outlast a fresh one was taken before the clock was set back. */
export function hasLapsed(lease: Lease, now: number): boolean {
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

/** Ends the leases that a kind of runner last renewed by `goneAt`, when it is known to have gone. */
export function lapseLeases(store: Store, runner: RunnerKind, goneAt: number): Promise<void> {
  return transact(store, async (tx) => {
    for (const { id } of await tx.scan({ table: 'leases', index: 'id' })) {
      const lease = await tx.get('leases', id)
      if (lease?.runner === runner && lease.expiresAt - LEASE_MS <= goneAt)
        tx.put('leases', { ...lease, expiresAt: goneAt })
    }
  })
}
