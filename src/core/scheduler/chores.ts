import type { Ctx } from '../ctx'
import { releaseLapsed } from '../runs/claim'
import { cancelIn } from '../runs/finish'
import { transact, type Transaction } from '../store/transact'
import { takeUpDue } from './due'
import { ringTimer } from './reminders'
import type { Chores } from './survey'

/** Each kind is one commit, so a hundred tasks that are due together cost one sync of the disk. */
export async function doChores(
  { store, clock }: Ctx,
  { lapsed, orphans, expired, tasks, timers }: Chores,
  slept: boolean,
): Promise<void> {
  const inTurn = (
    ids: string[],
    chore: (tx: Transaction, id: string) => Promise<void>,
  ): Promise<void> =>
    transact(store, async (tx) => {
      for (const id of ids) await chore(tx, id)
    })

  await inTurn(lapsed, (tx, id) => releaseLapsed(tx, id, slept, () => clock.now()))
  await inTurn(orphans, dropOrphan)
  await inTurn(expired, (tx, id) => expire(tx, id, clock.now()))
  // Tasks share no rows, so these can read side by side, which matters over a remote store.
  await transact(store, (tx) =>
    Promise.all([...new Set(tasks)].map((id) => takeUpDue(tx, id, clock.now()))),
  )
  await inTurn(timers, (tx, id) => ringTimer(tx, id, clock.now()))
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
