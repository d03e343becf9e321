import { messageOf } from '../errors'
import { formatDuration } from '../format'
import type { Ask, Lease, Plan, Run, Settings } from '../records'
import { DAY_MS } from '../schedule/units'
import type { Transaction } from '../store/transact'
import type { InTurn } from '../store/turns'
import { Parked, RunFailure, type RunEnv, type World } from './env'
import { endRun, type Ending } from './finish'
import { DeadlinePassed, holdLease, StoreFailed } from './hold'
import { openJournal } from './journal'
import { dropLease, LeaseLost } from './lease'
import { addNotice } from './notices'
import { perform } from './perform'
import { putRun, requeued } from './queue'
import { readSteps, repliesIn } from './report'
import { withReplays } from './retry'

const ANSWER_WITHIN_MS = DAY_MS
/** After this long, whoever sent a chat message has probably looked away. */
const LOOKED_AWAY_MS = 30_000

/** Reasons to abort a run with. */
export class Stopped extends Error {}
export class HandedBack extends Error {}

export interface Claim {
  run: Run
  plan: Plan
  lease: Lease
  settings: Settings
  /** It has started before, so it may have a journal. */
  resumed: boolean
}

/** Works on a claimed run until it has ended, is parked or handed back, or its lease is lost. */
export async function execute(
  world: World & { inTurn: InTurn },
  claim: Claim,
  controller: AbortController,
): Promise<void> {
  const { run, plan, lease, settings } = claim
  const saved = claim.resumed ? await readSteps(world.store, run.id) : []
  const hold = holdLease(world, lease, plan.deadlineMs, (reason) => controller.abort(reason))
  const journal = openJournal(hold, saved)
  const streamed = new Map<string, string>()
  const env: RunEnv = {
    ...world,
    ...{ run, plan, settings, hold, journal, signal: controller.signal, notes: new Set() },
    onLive(event) {
      const { stepKey, delta } = event
      if (delta.type === 'restart') streamed.delete(stepKey)
      if (delta.type === 'text') streamed.set(stepKey, (streamed.get(stepKey) ?? '') + delta.text)
      world.onLive?.(event)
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
    const outcome = await withReplays(env, () => perform(env)).then(
      ({ text, quiet }): Ending => ({ status: quiet ? 'quiet' : 'done', reply: text }),
      (error: unknown) =>
        outcomeOf(
          controller.signal.aborted ? controller.signal.reason : error,
          plan,
          partialText(),
        ),
    )
    await hold.commit(async (tx, held) => {
      const { run: settled, steps } = await journal.close(tx, held)
      const current = { ...settled, runningMs: hold.runningMs() }
      const now = world.clock.now()
      if (outcome instanceof Parked) await park(tx, current, outcome, now)
      else await endRun(tx, current, steps, { ...outcome, notes: [...env.notes] }, now)
    })
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error
  } finally {
    hold.release()
  }
}

function outcomeOf(error: unknown, plan: Plan, reply: string): Ending | Parked {
  if (error instanceof LeaseLost || error instanceof StoreFailed) throw error
  if (error instanceof Parked) return error
  if (error instanceof HandedBack) return new Parked({ backoffMs: 0 })
  if (error instanceof Stopped)
    return { status: 'cancelled', reply, error: { message: 'You stopped it.' } }
  if (error instanceof DeadlinePassed) {
    const message = `It ran past its deadline of ${formatDuration(plan.deadlineMs)}.`
    return { status: 'failed', reply, error: { message } }
  }
  if (!(error instanceof RunFailure))
    return { status: 'failed', reply, error: { message: messageOf(error) } }
  const { fix, excused, repeated, partialText = '' } = error.details
  return {
    status: 'failed',
    reply: reply || partialText,
    error: { message: error.message, ...(fix && { fix }) },
    excused,
    repeated,
  }
}

async function park(tx: Transaction, run: Run, { until }: Parked, now: number): Promise<void> {
  await dropLease(tx, run)
  if ('backoffMs' in until) return putRun(tx, requeued(run, now, until.backoffMs), now)
  const waiting = { asks: until.asks, expiresAt: now + ANSWER_WITHIN_MS }
  await putRun(tx, { ...run, status: 'waiting', leaseId: null, waiting }, now)
  await tellOfWaiting(tx, run, until.asks, now)
}

async function tellOfWaiting(tx: Transaction, run: Run, asks: Ask[], now: number): Promise<void> {
  const wanted =
    run.taskId === null
      ? run.runningMs > LOOKED_AWAY_MS
      : (await tx.get('tasks', run.taskId))?.notify !== 'never'
  if (!wanted) return
  const body = `Waiting for you: ${asks.map(({ text }) => text).join(' ')}`
  addNotice(
    tx,
    { kind: 'waiting', title: run.title, body, runId: run.id, sessionId: run.sessionId },
    now,
  )
}
