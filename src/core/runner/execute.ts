import { perform } from '../agent/perform'
import { announce } from '../delivery/channels'
import { sendQueue } from '../delivery/channels/send'
import { claimNext, claimRun, type Backlog, type Claim } from '../runs/claim'
import { Parked, RunFailure, type RunContext, type RuntimeDeps } from '../runs/context'
import { endRun, type Ending } from '../runs/finish'
import { openJournal } from '../runs/journal'
import {
  DeadlinePassed,
  dropLease,
  keepLease,
  LeaseLost,
  markFailures,
  StoreFailed,
  type CommitContext,
} from '../runs/lease'
import { putRun, requeued } from '../runs/queue'
import { readRecording } from '../runs/recording'
import { readSteps, repliesIn } from '../runs/report'
import { withStoreRetries } from '../runs/retry'
import type { Lease, Plan, Run, RunnerKind, Settings } from '../schema'
import { createGroupCommit } from '../store/group-commit'
import { nested, type Transaction } from '../store/transact'
import { triggerFollowers } from '../tasks/triggers'
import { isBug, messageOf } from '../util/errors'
import { formatDuration } from '../util/format'
import { newId } from '../util/ids'
import { ANSWER_WITHIN_MS } from './approvals'

export interface ActiveOptions extends RuntimeDeps {
  runner: RunnerKind
  onError(error: unknown): void
  /** Waits for other runs to join a commit. Needed only where a commit does not leave the thread. */
  gather?(): Promise<void>
}

/** The runs that this runner is executing. */
export interface ActiveRuns {
  has(runId: string): boolean
  count(): number
  /** Claims the run and starts executing it. False when another runner was first. */
  claim(runId: string, slot: string, settings: Settings): Promise<boolean>
  /** A run that ends gives its slot to the first of these. Replaces an earlier call. */
  setBacklog(backlog: Backlog | undefined): void
  /** Resolves once this runner has stopped executing the run. With a `reason`, aborts it first. */
  leave(runId: string, reason?: Error): Promise<void>
  /**
   * Call this before reading the leases, and its result after. It aborts the runs that have lost
   * theirs.
   */
  watchLeases(): (leases: Lease[]) => void
  /** Sends what a channel's queue has, unless this runner is at it already. */
  send(channelId: string): Promise<void>
  /** Stops claiming, and returns the active runs to the queue. */
  close(): Promise<void>
}

const SEND_GRACE_MS = 2_000

interface Entry {
  token: string
  controller: AbortController
  done: Promise<void>
}

/** `onLeft` is told whether the backlog can keep the slots busy without another tick. */
export function createActiveRuns(
  options: ActiveOptions,
  onLeft: (isSupplied: boolean) => void,
): ActiveRuns {
  const { clock, runner, onError } = options
  const entries = new Map<string, Entry>()
  const claims = new Set<Promise<boolean>>()
  const sending = new Map<string, Promise<void>>()
  // One sync serves several runs. Apart, their commits would also conflict over the day's spend.
  const deps = {
    ...options,
    groupCommit: createGroupCommit(markFailures(options.store), options.gather),
  }
  let backlog: Backlog | undefined
  let closed = false

  async function launch(runId: string, slot: string, settings: Settings): Promise<boolean> {
    const wanted = { runId, slot, runner, settings }
    const claim = !closed && (await deps.groupCommit((tx) => claimRun(tx, clock, wanted)))
    if (claim) begin(claim)
    return !!claim
  }

  function begin(claim: Claim): void {
    const { id } = claim.run
    const controller = new AbortController()
    const done = execute(deps, claim, controller, (tx) => handOver(tx, claim))
      .catch(onError)
      .then((next) => {
        if (entries.get(id) === entry) entries.delete(id)
        if (next) begin(next)
        onLeft(!!next && !!backlog && backlog.runIds.length >= backlog.settings.maxActiveRuns)
      })
    const entry = { token: claim.lease.token, controller, done }
    entries.set(id, entry)
    if (backlog) backlog = { ...backlog, runIds: backlog.runIds.filter((other) => other !== id) }
  }

  async function handOver(tx: Transaction, { run, lease }: Claim): Promise<Claim | undefined> {
    const waiting = backlog
    if (closed || run.trigger === 'chat' || !waiting?.runIds.length) return undefined
    // A run that cannot be claimed must not keep this one from ending. The next tick reports it.
    return nested(tx, (part) => claimNext(part, clock, lease, waiting)).catch(() => undefined)
  }

  async function leave(runId: string, reason?: Error): Promise<void> {
    const entry = entries.get(runId)
    if (reason) entry?.controller.abort(reason)
    await entry?.done
  }

  function send(channelId: string): Promise<void> {
    const sent =
      sending.get(channelId) ??
      sendQueue(options, channelId, () => !closed)
        .catch(onError)
        .finally(() => sending.delete(channelId))
    sending.set(channelId, sent)
    return sent
  }

  return {
    leave,
    send,
    has: (runId) => entries.has(runId),
    count: () => entries.size,
    setBacklog: (given) => void (backlog = given),
    claim(runId, slot, settings) {
      const claiming = launch(runId, slot, settings).finally(() => claims.delete(claiming))
      claims.add(claiming)
      return claiming
    },
    watchLeases() {
      const held = [...entries.values()]
      return (leases) => {
        for (const { token, controller } of held)
          if (!leases.some((lease) => lease.token === token)) controller.abort(new LeaseLost())
      }
    },
    async close() {
      closed = true
      await Promise.allSettled(claims)
      // A commit that was under way can still hand its slot over.
      while (entries.size > 0)
        await Promise.all([...entries.keys()].map((id) => leave(id, new Requeued())))
      // A message whose answer is not recorded would be sent again at the next start.
      if (sending.size > 0)
        await new Promise<void>((resolve) => {
          const cancel = clock.after(SEND_GRACE_MS, resolve)
          void Promise.all(sending.values()).then(cancel).then(resolve)
        })
    },
  }
}

/** After this long, whoever sent a chat message has probably looked away. */
const LOOKED_AWAY_MS = 30_000

/** Reasons to abort a run with. */
export class Stopped extends Error {}
class Requeued extends Error {}

/**
 * Executes a claimed run until it ends, is parked or requeued, or loses its lease. Returns the run
 * that `handOver` claimed in its last commit.
 */
async function execute(
  deps: ActiveOptions & CommitContext,
  claim: Claim,
  controller: AbortController,
  handOver: (tx: Transaction) => Promise<Claim | undefined>,
): Promise<Claim | undefined> {
  const { run, plan, settings } = claim
  const saved = claim.mayHaveSteps ? await readSteps(deps.store, run.id) : []
  const recording = run.replay && (await readRecording(deps.store, run.replay.of))
  const lease = keepLease(deps, claim.lease, plan.deadlineMs, (reason) => controller.abort(reason))
  const journal = openJournal(lease, saved)
  const streamed = new Map<string, string>()
  const ctx: RunContext = {
    ...deps,
    recording,
    ...{ run, plan, settings, lease, journal, signal: controller.signal, notes: new Set() },
    onLive(event) {
      const { stepKey, delta } = event
      if (delta.type === 'restart') streamed.delete(stepKey)
      if (delta.type === 'text') streamed.set(stepKey, (streamed.get(stepKey) ?? '') + delta.text)
      deps.onLive?.(event)
    },
  }

  /** What a run that was cut short had said so far. */
  function partialText(): string {
    if (plan.harness) return ''
    const unfinished = [...streamed].filter(([key]) => !journal.get(key)).map(([, text]) => text)
    return [...repliesIn(journal.steps()).map(({ text }) => text), ...unfinished]
      .filter(Boolean)
      .join('\n\n')
  }

  try {
    const outcome = await withStoreRetries(ctx, () => perform(ctx)).then(
      ({ text, quiet }): Ending => ({ status: quiet ? 'quiet' : 'done', reply: text }),
      (thrown: unknown) => {
        const error: unknown = controller.signal.aborted ? controller.signal.reason : thrown
        if (isBug(error)) deps.onError(error)
        return outcomeOf(error, plan, partialText())
      },
    )
    return await lease.commit(async (tx, held) => {
      const { run: settled, steps } = await journal.close(tx, held)
      const current = { ...settled, runningMs: lease.runningMs() }
      const now = deps.clock.now()
      if (outcome instanceof Parked) await park(tx, current, outcome, now)
      else {
        const ended = await endRun(tx, current, steps, { ...outcome, notes: [...ctx.notes] }, now)
        await triggerFollowers(tx, ended, now)
      }
      return handOver(tx)
    })
  } catch (error) {
    if (error instanceof LeaseLost) return undefined
    throw error
  } finally {
    lease.release()
  }
}

function outcomeOf(error: unknown, plan: Plan, reply: string): Ending | Parked {
  if (error instanceof LeaseLost || error instanceof StoreFailed) throw error
  if (error instanceof Parked) return error
  if (error instanceof Requeued) return new Parked({ backoffMs: 0 })
  if (error instanceof Stopped)
    return { status: 'cancelled', reply, error: { message: 'You stopped it.' } }
  if (error instanceof DeadlinePassed) {
    const message = `It ran past its deadline of ${formatDuration(plan.deadlineMs)}.`
    return { status: 'failed', reply, error: { message } }
  }
  if (!(error instanceof RunFailure))
    return {
      status: 'failed',
      reply,
      error: { message: `Zod hit a bug, and logged the details: ${messageOf(error)}` },
    }
  const { fix, inTask, countsTowardPause, alreadyReported, partialText = '' } = error.details
  return {
    status: 'failed',
    reply: reply || partialText,
    error: { message: error.message, ...(fix && { fix }), ...(inTask && { inTask }) },
    countsTowardPause,
    alreadyReported,
  }
}

async function park(tx: Transaction, run: Run, { until }: Parked, now: number): Promise<void> {
  await dropLease(tx, run)
  if ('backoffMs' in until) return putRun(tx, requeued(run, now, until.backoffMs), now)
  const waiting = { id: newId(), asks: until.asks, expiresAt: now + ANSWER_WITHIN_MS }
  await putRun(tx, { ...run, status: 'waiting', leaseId: null, waiting }, now)
  await announceWaiting(tx, run, waiting, now)
}

async function announceWaiting(
  tx: Transaction,
  run: Run,
  { id: waitId, asks }: NonNullable<Run['waiting']>,
  now: number,
): Promise<void> {
  const isWatched = run.replyTo === undefined && run.runningMs <= LOOKED_AWAY_MS
  if (run.taskId === null && isWatched) return
  const task = run.taskId === null ? undefined : await tx.get('tasks', run.taskId)
  const body = `Waiting for you: ${asks.map(({ text }) => text).join(' ')}`
  const message = { asks, waitId }
  await announce(tx, { kind: 'waiting', title: run.title, body, run, task, message }, now)
}
