import type { Ctx } from '../ctx'
import type { Clock } from '../ports/clock'
import { releaseLapsed } from '../runs/claim'
import { cancelIn } from '../runs/finish'
import { transact, type Transaction } from '../store/transact'
import { giveUpOffline, takeUpDue } from './due'
import { ringTimer } from './reminders'
import type { Chores } from './survey'

type Chore = (tx: Transaction, ids: string[]) => Promise<void>

const inTurn =
  (each: (tx: Transaction, id: string) => Promise<void>): Chore =>
  async (tx, ids) => {
    for (const id of ids) await each(tx, id)
  }

/** Each kind is one commit, so a hundred tasks that are due together cost one sync of the disk. */
export async function doChores(
  { store, clock }: Ctx,
  { lapsed, orphans, expired, tasks, timers }: Chores,
  slept: boolean,
): Promise<{ changed: boolean; errors: unknown[] }> {
  const outcome = { changed: false, errors: [] as unknown[] }

  async function commit(ids: string[], chore: Chore): Promise<void> {
    if (ids.length === 0) return
    try {
      await transact(store, (tx) => chore(tx, ids))
      outcome.changed = true
    } catch (error) {
      // One row that cannot be dealt with must not hold up the others.
      if (ids.length > 1) for (const id of ids) await commit([id], chore)
      else outcome.errors.push(error)
    }
  }

  const release = inTurn((tx, id) => releaseLapsed(tx, id, slept, () => clock.now()))
  const expireAll = inTurn((tx, id) => expire(tx, id, clock.now()))
  const ring = inTurn((tx, id) => ringTimer(tx, id, clock.now()))
  await commit(lapsed, release)
  await commit(orphans, inTurn(dropOrphan))
  await commit(expired, expireAll)
  await commit([...new Set(tasks)], (tx, ids) => takeUpAll(tx, ids, clock))
  await commit(timers, ring)
  return outcome
}

/** Tasks read side by side, which matters over a remote store. */
async function takeUpAll(tx: Transaction, ids: string[], clock: Clock): Promise<void> {
  await Promise.all(ids.flatMap((id) => [tx.get('tasks', id), tx.get('progress', id)]))
  // After the rows, or a cursor that another runner has just set would seem to be from the future.
  const now = clock.now()
  // These take turns, because two runs that end can deliver to one session.
  for (const id of ids) await giveUpOffline(tx, id, now)
  await Promise.all(ids.map((id) => takeUpDue(tx, id, now)))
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
