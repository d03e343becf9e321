import type { Ctx } from '../ctx'
import { newId } from '../ids'
import type { Lease, Run, RunnerKind, Settings } from '../records'
import { transact, type Transaction } from '../store/transact'
import type { Claim } from './execute'
import { endFromOutside } from './finish'
import { dropLease, hasLapsed, LEASE_MS, leaseOf } from './lease'
import { withPlan } from './plan'
import { putRun, requeued } from './queue'

const MAX_CRASHES = 5

export function freeSlots(leases: Lease[], { maxActiveRuns }: Settings): string[] {
  const taken = leases.filter(({ id, runId }) => id !== runId).map(({ id }) => id)
  return Array.from({ length: maxActiveRuns }, (_, n) => `slot-${n}`)
    .filter((slot) => !taken.includes(slot))
    .slice(0, Math.max(0, maxActiveRuns - taken.length))
}

/** Gives nothing when another runner got the run or the slot first. A chat turn's slot is its own id. */
export function claimRun(
  { store, clock }: Ctx,
  wanted: { runId: string; slot: string; runner: RunnerKind; settings: Settings },
): Promise<Claim | undefined> {
  const { runId, slot, runner, settings } = wanted
  return transact(store, async (tx) => {
    const [queued, taken] = await Promise.all([tx.get('runs', runId), tx.get('leases', slot)])
    const now = clock.now()
    if (taken || queued?.status !== 'queued' || !isReady(queued, now)) return undefined

    const planned = await withPlan(tx, queued)
    if (typeof planned === 'string') {
      await endFromOutside(tx, queued, { status: 'failed', error: { message: planned } }, now)
      return undefined
    }
    const run: Run = {
      ...planned,
      status: 'running',
      startedAt: planned.startedAt ?? now,
      runner,
      leaseId: slot,
      readyAt: null,
      backoffMs: 0,
    }
    const lease: Lease = {
      id: slot,
      runId,
      token: newId(),
      runner,
      expiresAt: now + LEASE_MS,
      runningMs: run.runningMs,
      commitId: '',
    }
    tx.put('leases', lease)
    await putRun(tx, run, now)
    return { run, plan: planned.plan, lease, settings, resumed: queued.startedAt !== null }
  })
}

export function isReady({ readyAt, backoffMs }: Run, now: number): boolean {
  return readyAt !== null && (readyAt <= now || readyAt - now > backoffMs)
}

/** Puts a run whose runner has gone back in the queue, where any runner can resume it. */
export async function releaseLapsed(
  tx: Transaction,
  runId: string,
  slept: boolean,
  now: () => number,
): Promise<void> {
  const found = await tx.get('runs', runId)
  if (found?.status !== 'running') return
  const lease = await leaseOf(tx, found)
  // The clock is read after the lease, or a fresh renewal would look like one from the future.
  const at = now()
  if (lease && !hasLapsed(lease, at)) return

  const crashed = lease !== undefined && lease.expiresAt <= at && !slept
  const run = {
    ...found,
    crashes: found.crashes + Number(crashed),
    runningMs: lease?.runningMs ?? found.runningMs,
  }
  if (run.crashes >= MAX_CRASHES) {
    const message = `Its runner stopped ${MAX_CRASHES} times at the same step.`
    await endFromOutside(tx, run, { status: 'failed', error: { message } }, at)
    return
  }
  await dropLease(tx, run)
  await putRun(tx, requeued(run, at), at)
}
