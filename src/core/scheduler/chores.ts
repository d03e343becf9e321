import type { Ctx } from '../ctx'
import { releaseLapsed } from '../runs/claim'
import { cancelIn } from '../runs/finish'
import { transact, type Transaction } from '../store/transact'
import { takeUpDue } from './due'
import { ringTimer } from './reminders'
import type { Chores } from './survey'

type Chore = (tx: Transaction, id: string) => Promise<void>

/** Each kind is one commit, so a hundred tasks that are due together cost one sync of the disk. */
export async function doChores(
  { store, clock }: Ctx,
  { lapsed, orphans, expired, tasks, timers }: Chores,
  slept: boolean,
): Promise<{ changed: boolean; errors: unknown[] }> {
  const outcome = { changed: false, errors: [] as unknown[] }

  async function commit(ids: string[], chore: Chore, sideBySide = false): Promise<void> {
    if (ids.length === 0) return
    try {
      await transact(store, async (tx) => {
        if (sideBySide) await Promise.all(ids.map((id) => chore(tx, id)))
        else for (const id of ids) await chore(tx, id)
      })
      outcome.changed = true
    } catch (error) {
      // One row that cannot be dealt with must not hold up the others.
      if (ids.length > 1) for (const id of ids) await commit([id], chore)
      else outcome.errors.push(error)
    }
  }

  await commit(lapsed, (tx, id) => releaseLapsed(tx, id, slept, () => clock.now()))
  await commit(orphans, dropOrphan)
  await commit(expired, (tx, id) => expire(tx, id, clock.now()))
  // Tasks share no rows, so these can read side by side, which matters over a remote store.
  await commit([...new Set(tasks)], (tx, id) => takeUpDue(tx, id, clock.now()), true)
  await commit(timers, (tx, id) => ringTimer(tx, id, clock.now()))
  return outcome
}

async function dropOrphan(tx: Transaction, leaseId: string): Promise<void> {
  const lease = await tx.get('leases', leaseId)
  if (lease && (await tx.get('runs', lease.runId))?.leaseId !== leaseId)
    tx.delete('leases', leaseId)
}

async function expire(tx: Transaction, runId: string, now: number): Promise<void> {
  const expiresAt = (await tx.get('runs', runId))?.waiting?.expiresAt ?? Infinity
  if (expiresAt <= now) await cancelIn(tx, runId, 'Nobody answered within a day.', now)
}
