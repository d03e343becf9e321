import {
  FORMER_TIMERS,
  hasTimersToRestore,
  restoreTimers,
  rewindTimer,
} from '../delivery/reminders'
import type { Table } from '../schema'
import type { Scan, Store } from '../store/port'
import { queries } from '../store/queries'
import { DUE_BATCH, list, type AppContext, type Transaction } from '../store/transact'
import { rewindTask } from '../tasks/triggers'
import { CLOCK_SLACK_MS } from '../util/clock'
import { ANSWER_WITHIN_MS, rewindQuestions } from './approvals'
import { createCommitter, oneByOne, type Outcome } from './due-work'

type Rewind = (tx: Transaction, id: string, now: number) => Promise<void>

/** Finds the rows whose key is further ahead than `aheadMs`, which only a clock set back explains. */
const rule =
  <T extends Table>(scan: Scan<T>, rewind: Rewind, aheadMs = 0) =>
  async (store: Store, now: number): Promise<{ ids: string[]; rewind: Rewind }> => {
    const rows = await list(store, {
      ...scan,
      from: now + aheadMs + CLOCK_SLACK_MS,
      limit: DUE_BATCH,
    })
    return { ids: rows.map(({ id }) => id), rewind }
  }

/** Leases, backoffs and channels' queues need no rule: each is due if it is too far away. */
const RULES = [
  rule(queries.progressByCursorSetTime(), rewindTask),
  rule(queries.progressByUsedUpTime(), rewindTask),
  rule(queries.progressBySilenceStart(), rewindTask),
  rule(queries.timersBySetTime(), rewindTimer),
  rule(queries.waitingRunsByExpiry(), rewindQuestions, ANSWER_WITHIN_MS),
]

/**
 * Makes what waits for a time follow a clock that was set back. It goes by the rows that were
 * written in the future, so it also works when the clock moved while nothing was running.
 */
export async function followClockBack({ store, clock }: AppContext): Promise<Outcome> {
  const [hasTimers, found] = await Promise.all([
    hasTimersToRestore(store, clock.now()),
    Promise.all(RULES.map((find) => find(store, clock.now()))),
  ])
  const { outcome, commit } = createCommitter(store)
  if (hasTimers)
    await commit([FORMER_TIMERS], async (tx) => void (await restoreTimers(tx, clock.now())))
  for (const { ids, rewind } of found)
    await commit(
      ids,
      oneByOne((tx, id) => rewind(tx, id, clock.now())),
    )
  return outcome
}
