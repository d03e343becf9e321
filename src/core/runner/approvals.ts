import { cancelOpenRun } from '../runs/finish'
import { isOpen } from '../schema'
import type { Transaction } from '../store/transact'
import { DAY_MS, wasMissed } from '../util/clock'

export const ANSWER_WITHIN_MS = DAY_MS

/** Cancels a run whose questions nobody has answered in time. */
export async function expireQuestions(tx: Transaction, runId: string, now: number): Promise<void> {
  const run = await tx.get('runs', runId)
  if (!run?.waiting || run.waiting.expiresAt > now) return
  // An ended run must have no questions, or it would stay due for ever.
  if (!isOpen(run.status)) return tx.put('runs', { ...run, waiting: null })

  const { waiting, startedAt } = run
  // Only `rewindQuestions` makes the day begin before the run. That clock has now been put right.
  const wasRewound = startedAt !== null && waiting.expiresAt - ANSWER_WITHIN_MS < startedAt
  if (
    wasRewound &&
    startedAt <= now &&
    now < startedAt + ANSWER_WITHIN_MS &&
    wasMissed(waiting.expiresAt, now)
  )
    tx.put('runs', { ...run, waiting: { ...waiting, expiresAt: startedAt + ANSWER_WITHIN_MS } })
  else await cancelOpenRun(tx, runId, 'Nobody answered within a day.', now)
}

/** After the clock was set back, questions wait a day from now at most. */
export async function rewindQuestions(tx: Transaction, runId: string, now: number): Promise<void> {
  const run = await tx.get('runs', runId)
  const expiresAt = now + ANSWER_WITHIN_MS
  if (run?.waiting && run.waiting.expiresAt > expiresAt)
    tx.put('runs', { ...run, waiting: { ...run.waiting, expiresAt } })
}
