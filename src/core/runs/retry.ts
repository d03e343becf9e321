import { ModelError } from '../llm/port'
import type { Run } from '../schema'
import { HOUR_MS, MINUTE_MS, sleep } from '../util/clock'
import { isBug, messageOf } from '../util/errors'
import { formatDuration } from '../util/format'
import { Parked, RunFailure, type RunContext } from './context'
import { LeaseLost, StoreFailed } from './lease'

const QUICK_DELAYS_MS = [400, 1_200]
const LONGEST_QUICK_WAIT_MS = 20_000
const BACKOFFS_MS = [2_000, 6_000, 20_000, MINUTE_MS, 3 * MINUTE_MS]
const LONGEST_BACKOFF_MS = HOUR_MS
const LONGEST_OFFLINE_BACKOFF_MS = MINUTE_MS
/** About a day of retries. Counting hours instead would also count sleep. */
const MAX_OFFLINE_TRIES = 24 * 60
const KEPT_RETRIES = 30

/**
 * Retries a step after a transient fault. A short wait happens here, and a long one parks the run.
 */
export async function withRetries<T>(
  ctx: RunContext,
  stepKey: string,
  attempt: () => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await attempt()
    } catch (fault) {
      ctx.signal.throwIfAborted()
      if (!(fault instanceof ModelError)) throw fault
      const quick = isInteractive(ctx.run) || fault.kind === 'refused'
      const delayMs = await ctx.lease.commit((tx, run) => {
        const offline = fault.kind === 'offline'
        const last = run.retries.findLast(
          (retry) => retry.stepKey === stepKey && retry.offline === offline,
        )
        const tries = (last?.tries ?? 0) + 1
        const retry = { at: ctx.clock.now(), stepKey, reason: fault.message, offline, tries }
        tx.put('runs', { ...run, retries: [...run.retries, retry].slice(-KEPT_RETRIES) })
        return nextDelayMs(fault, tries, quick)
      })
      if (!quick) throw new Parked({ backoffMs: delayMs })
      await sleep(ctx.clock, delayMs, ctx.signal)
    }
  }
}

/**
 * Any read of the store can fail, as when the bridge page crashes. The run then goes on from its
 * journal, with as few tries as a refused connection gets.
 */
export function withStoreRetries<T>(ctx: RunContext, work: () => Promise<T>): Promise<T> {
  return withRetries(ctx, '@run', () =>
    work().catch((error: unknown) => {
      const known = [Parked, RunFailure, LeaseLost, StoreFailed].some((to) => error instanceof to)
      throw known || isBug(error) ? error : new ModelError('refused', messageOf(error))
    }),
  )
}

/** An unreachable host is a transient fault, like an unreachable provider. */
export function hostUnreachable(error: unknown): never {
  throw new ModelError('offline', `Zod's host did not answer: ${messageOf(error)}`)
}

/** Somebody is waiting for the answer. */
const isInteractive = ({ trigger }: Run): boolean => trigger === 'chat' || trigger === 'manual'

/** Throws when it is time to give up. */
function nextDelayMs(fault: ModelError, tries: number, quick: boolean): number {
  const { retryAfterMs = 0, fix, partialText } = fault.details
  const offline = fault.kind === 'offline'
  const giveUp = (advice = ''): RunFailure =>
    new RunFailure(fault.message + advice, { fix, partialText, countsTowardPause: !offline })
  if (fault.kind === 'fatal') throw giveUp()
  if (retryAfterMs > (quick ? LONGEST_QUICK_WAIT_MS : LONGEST_BACKOFF_MS))
    throw giveUp(` Try again in ${formatDuration(retryAfterMs)}.`)

  if (offline && !quick) {
    if (tries > MAX_OFFLINE_TRIES) throw giveUp()
    return Math.min(1_000 * 2 ** tries, LONGEST_OFFLINE_BACKOFF_MS)
  }
  const delayMs = (quick ? QUICK_DELAYS_MS : BACKOFFS_MS)[tries - 1]
  if (delayMs === undefined) throw giveUp()
  return Math.max(delayMs, retryAfterMs)
}
