import { messageOf } from '../errors'
import { formatDuration } from '../format'
import { sleep } from '../ports/clock'
import { ModelError } from '../ports/models'
import type { Run } from '../records'
import { Parked, RunFailure, type RunEnv } from './env'

const QUICK_DELAYS_MS = [400, 1_200]
const LONGEST_QUICK_WAIT_MS = 20_000
const BACKOFFS_MS = [2_000, 6_000, 20_000, 60_000, 180_000]
const LONGEST_BACKOFF_MS = 3_600_000
const LONGEST_OFFLINE_BACKOFF_MS = 60_000
/** For a task with no next due time to end the trying. */
const GIVE_UP_OFFLINE_MS = 24 * 3_600_000
const KEPT_RETRIES = 30

/** Tries a step again after a passing fault: in place when that is quick, otherwise by parking. */
export async function withRetries<T>(
  env: RunEnv,
  stepKey: string,
  attempt: () => Promise<T>,
): Promise<T> {
  for (;;) {
    try {
      return await attempt()
    } catch (fault) {
      env.signal.throwIfAborted()
      if (!(fault instanceof ModelError)) throw fault
      const quick = isWatched(env.run) || fault.kind === 'refused'
      const delayMs = await env.hold.commit((tx, run) => {
        const at = env.clock.now()
        const next = nextDelayMs(run, stepKey, fault, quick, at)
        const retry = { at, stepKey, reason: fault.message, offline: fault.kind === 'offline' }
        tx.put('runs', { ...run, retries: [...run.retries, retry].slice(-KEPT_RETRIES) })
        return next
      })
      if (!quick) throw new Parked({ backoffMs: delayMs })
      await sleep(env.clock, delayMs, env.signal)
    }
  }
}

/** A host that cannot be reached is a passing fault, like a provider that cannot. */
export function hostUnreachable(error: unknown): never {
  throw new ModelError('offline', `Zod's host did not answer: ${messageOf(error)}`)
}

/** Somebody is waiting for the answer. */
const isWatched = ({ trigger }: Run): boolean => trigger === 'chat' || trigger === 'manual'

/** Throws when it is time to give up. */
function nextDelayMs(
  run: Run,
  stepKey: string,
  fault: ModelError,
  quick: boolean,
  now: number,
): number {
  const { retryAfterMs = 0, ...details } = fault.details
  const offline = fault.kind === 'offline'
  const giveUp = (advice = ''): RunFailure =>
    new RunFailure(fault.message + advice, { ...details, excused: offline })
  if (fault.kind === 'fatal') throw giveUp()
  if (retryAfterMs > (quick ? LONGEST_QUICK_WAIT_MS : LONGEST_BACKOFF_MS))
    throw giveUp(` Try again in ${formatDuration(retryAfterMs)}.`)

  const tries = run.retries.filter(
    (retry) => retry.stepKey === stepKey && retry.offline === offline,
  ).length
  if (offline && !quick) {
    if (now - (run.startedAt ?? now) > GIVE_UP_OFFLINE_MS) throw giveUp()
    return Math.min(1_000 * 2 ** (tries + 1), LONGEST_OFFLINE_BACKOFF_MS)
  }
  const delayMs = (quick ? QUICK_DELAYS_MS : BACKOFFS_MS)[tries]
  if (delayMs === undefined) throw giveUp()
  return Math.max(delayMs, retryAfterMs)
}
