import {
  FORMER_TIMERS,
  hasTimersToRestore,
  restoreTimers,
  rewindTimer,
} from '../delivery/reminders'
import type { Table } from '../schema'
import type { Scan } from '../store/port'
import { queries } from '../store/queries'
import { DUE_BATCH, list, read, type AppContext, type Transaction } from '../store/transact'
import { rewindTask } from '../tasks/triggers'
import { CLOCK_SLACK_MS } from '../util/clock'
import { ANSWER_WITHIN_MS, rewindQuestions } from './approvals'
import { createCommitter, oneByOne, type Outcome } from './due-work'

interface Rule {
  scan: Scan
  /** How far ahead of the clock the scan's key can be while the clock has not moved back. */
  aheadMs?: number
  rewind(tx: Transaction, id: string, now: number): Promise<void>
}

/** Leases, backoffs and webhook attempts need no rule: each is due if it is too far away. */
const RULES: Rule[] = [
  { scan: queries.progressByCursorSetTime(), rewind: rewindTask },
  { scan: queries.progressByUsedUpTime(), rewind: rewindTask },
  { scan: queries.progressBySilenceStart(), rewind: rewindTask },
  { scan: queries.timersBySetTime(), rewind: rewindTimer },
  { scan: queries.waitingRunsByExpiry(), aheadMs: ANSWER_WITHIN_MS, rewind: rewindQuestions },
]

/**
 * Makes what waits for a time follow a clock that was set back. It goes by the rows that were
 * written in the future, so it also works when the clock moved while nothing was running.
 */
export async function followClockBack({ store, clock }: AppContext): Promise<Outcome> {
  const from = clock.now() + CLOCK_SLACK_MS
  const [former, ...found] = await Promise.all([
    read(store, 'carryover', FORMER_TIMERS),
    ...RULES.map(async ({ scan, aheadMs = 0, rewind }) => ({
      rewind,
      rows: await list<Table>(store, { ...scan, from: from + aheadMs, limit: DUE_BATCH }),
    })),
  ])
  const { outcome, commit } = createCommitter(store)
  if (hasTimersToRestore(former?.formerTimers ?? [], clock.now()))
    await commit(
      [FORMER_TIMERS],
      oneByOne(async (tx) => void (await restoreTimers(tx, clock.now()))),
    )
  for (const { rewind, rows } of found)
    await commit(
      rows.map(({ id }) => id),
      oneByOne((tx, id) => rewind(tx, id, clock.now())),
    )
  return outcome
}
