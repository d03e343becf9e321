import { targetSession } from '../delivery/sessions'
import { concernsModel, effectiveAccess, withoutTwins } from '../policy/access'
import { localZone } from '../schedule/zone'
import {
  DEFAULT_SETTINGS,
  defaultsOf,
  RunConfigSchema,
  type Harness,
  type Lease,
  type Plan,
  type Run,
  type RunConfig,
  type RunnerKind,
  type Session,
  type Settings,
  type Task,
} from '../schema'
import { queries } from '../store/queries'
import type { Transaction } from '../store/transact'
import type { Clock } from '../util/clock'
import { newId } from '../util/ids'
import { sameValue } from '../util/json'
import { endFromOutside } from './finish'
import { dropLease, hasExpired, LEASE_MS, leaseOf } from './lease'
import { putRun, requeued } from './queue'

const MAX_CRASHES = 5

export function freeSlots(leases: Lease[], { maxActiveRuns }: Settings): string[] {
  const taken = leases.filter(({ id, runId }) => id !== runId).map(({ id }) => id)
  return Array.from({ length: maxActiveRuns }, (_, n) => `slot-${n}`)
    .filter((slot) => !taken.includes(slot))
    .slice(0, Math.max(0, maxActiveRuns - taken.length))
}

/**
 * Returns undefined when another runner got the run or the slot first. A chat turn's slot is its
 * own id.
 */
export async function claimRun(
  tx: Transaction,
  clock: Clock,
  {
    runId,
    slot,
    runner,
    settings,
  }: { runId: string; slot: string; runner: RunnerKind; settings: Settings },
): Promise<Claim | undefined> {
  const [queued, taken] = await Promise.all([tx.get('runs', runId), tx.get('leases', slot)])
  const now = clock.now()
  if (taken || queued?.status !== 'queued' || !isReady(queued, now)) return undefined

  const planned = await withPlan(tx, queued)
  if (typeof planned === 'string') {
    await endFromOutside(tx, queued, { status: 'failed', error: { message: planned } }, now)
    return undefined
  }
  // Fixed here, so that a change in Settings cannot move the limit of a run that has begun.
  const plan = { ...planned.plan, rounds: planned.plan.rounds ?? settings.rounds }
  const run: Run = {
    ...planned,
    plan,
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
  return { run, plan, lease, settings, mayHaveSteps: queued.startedAt !== null || !!run.replay }
}

/** Scheduled runs that wait only for a slot, in order, and the settings under which that is so. */
export interface Backlog {
  runIds: string[]
  settings: Settings
}

/** Gives the slot that this transaction frees to the backlog's next run, which saves a commit. */
export async function claimNext(
  tx: Transaction,
  clock: Clock,
  { id: slot, runner }: Lease,
  { runIds, settings }: Backlog,
): Promise<Claim | undefined> {
  const [saved, manual] = await Promise.all([
    tx.get('settings', 'app'),
    tx.scan(queries.readyRuns('manual', { limit: 1 })),
  ])
  // A pause, fewer slots or a Run now takes a new look at the queue.
  if (manual.length > 0 || !sameValue({ ...DEFAULT_SETTINGS, ...saved }, settings)) return undefined
  for (const runId of runIds) {
    const claim = await claimRun(tx, clock, { runId, slot, runner, settings })
    if (claim) return claim
  }
  return undefined
}

export function isReady({ readyAt, backoffMs }: Run, now: number): boolean {
  return readyAt !== null && (readyAt <= now || readyAt - now > backoffMs)
}

/** If the run's lease has expired, returns the run to the queue, where any runner can resume it. */
export async function requeueIfExpired(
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
  if (lease && !hasExpired(lease, at)) return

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

export function chatPlan(session: Session, prompt: string, harness: Harness | null): Plan {
  return {
    ...defaultsOf(RunConfigSchema),
    ...{ prompt, harness, model: session.model, onlyIfNews: false, watch: null },
    ...{ rounds: session.rounds, instructions: session.instructions, permissions: session.grants },
    skills: session.skills,
    timeZone: localZone(),
    historyBefore: session.nextPosition,
  }
}

/** Copies the task into the run's plan. Returns a message if the run cannot start. */
async function withPlan(tx: Transaction, run: Run): Promise<(Run & { plan: Plan }) | string> {
  if (run.plan) return { ...run, plan: run.plan }
  const taskId = run.taskId ?? ''
  const [task, progress] = await Promise.all([tx.get('tasks', taskId), tx.get('progress', taskId)])
  if (!task) return 'The task was deleted.'
  const harness = task.harnessId === null ? null : await tx.get('harnesses', task.harnessId)
  if (harness === undefined) return "The task's harness no longer exists."
  const session = await targetSession(tx, task, progress)

  return {
    ...run,
    title: task.name,
    sessionId: run.rehearsal ? null : (session?.id ?? null),
    previousRunId: progress?.lastSuccess?.runId ?? null,
    plan: {
      ...planOf(task, harness),
      version: task.version ?? 1,
      historyBefore: session?.nextPosition ?? 0,
    },
  }
}

export function planOf(task: Task, harness: Harness | null): Omit<Plan, 'historyBefore'> {
  const { prompt, command, onlyIfNews, watch, timeZone } = task
  return {
    ...{ prompt, harness, onlyIfNews, watch, timeZone },
    ...(command !== undefined && { command }),
    ...runConfigOf(task),
    permissions: withoutTwins(effectiveAccess(task, harness))
      .map(({ id }) => id)
      .filter(concernsModel),
  }
}

export function runConfigOf(task: Task): RunConfig {
  const keys = Object.keys(RunConfigSchema.shape) as (keyof RunConfig)[]
  return Object.fromEntries(keys.map((key) => [key, task[key]])) as RunConfig
}

export interface Claim {
  run: Run
  plan: Plan
  lease: Lease
  settings: Settings
  /** It has started before, or it is a replay, which can begin with a step. */
  mayHaveSteps: boolean
}
