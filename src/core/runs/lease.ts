import type { Lease, Run } from '../records'
import type { Transaction } from '../store/transact'

export const LEASE_MS = 15_000

/** The runner no longer holds the run: it was cancelled, or taken over after a pause. */
export class LeaseLost extends Error {
  override name = 'LeaseLost'
}

/** An expiry further ahead than a lease is long means that the clock moved back. */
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
