import { setTimeout as sleep } from 'node:timers/promises'
import { newId } from '@core/util/ids'
import type { HostTools } from '@core/api/tools'
import type { ToolResult } from '@core/schema'
import type { HostContext } from '../base/context'
import { CALL_LIMIT_MS } from './tool'

type Outcome = ToolResult | 'unknown'

export interface Actions {
  /** Does `act` unless the record has this key. `act` may reject only if it did nothing. */
  once(key: string, act: () => Promise<Outcome>): Promise<Outcome>
  recall: HostTools['recall']
}

interface ActionRow {
  /** `PID:HOST` while it is in progress, and null afterwards. */
  holder: string | null
  started_at: number
  result: string | null
}

const POLL_MS = 100
// A server may have to start before its call begins.
const LONGEST_ACTION_MS = 2 * CALL_LIMIT_MS

/** The record of what tools did outside Zod, which is what keeps an action from happening twice. */
export function createActions({ db }: Pick<HostContext, 'db'>): Actions {
  const holder = `${process.pid}:${newId()}`
  const underWay = new Map<string, Promise<Outcome>>()

  async function once(key: string, act: () => Promise<Outcome>): Promise<Outcome> {
    // The row comes first, so that no row means that nothing was done.
    const { changes } = db()
      .prepare('INSERT OR IGNORE INTO actions (key, holder, started_at) VALUES (?, ?, ?)')
      .run(key, holder, Date.now())
    if (changes === 0) return (await lookUp(key)) ?? 'unknown'
    const acting = act().then(
      (outcome) => record(key, outcome),
      (error) => {
        db().prepare('DELETE FROM actions WHERE key = ?').run(key)
        throw error
      },
    )
    underWay.set(key, acting)
    return acting.finally(() => underWay.delete(key))
  }

  function record(key: string, outcome: Outcome): Outcome {
    const result = outcome === 'unknown' ? null : JSON.stringify(outcome)
    db().prepare('UPDATE actions SET holder = NULL, result = ? WHERE key = ?').run(result, key)
    return outcome
  }

  async function recall(key: string, intendedAt: number): Promise<Outcome | 'absent'> {
    const known = await lookUp(key)
    if (known) return known
    // A missing row proves nothing about a time before the file was made anew or pruned.
    const since = db().prepare<[], number>('SELECT complete_since FROM action_record').pluck().get()
    return since !== undefined && since <= intendedAt ? 'absent' : 'unknown'
  }

  async function lookUp(key: string): Promise<Outcome | undefined> {
    const acting = underWay.get(key)
    if (acting) return acting
    for (;;) {
      const row = db().prepare<[string], ActionRow>('SELECT * FROM actions WHERE key = ?').get(key)
      if (!row) return undefined
      if (row.result !== null) return JSON.parse(row.result) as ToolResult
      if (!isRunningElsewhere(row)) return 'unknown'
      await sleep(POLL_MS)
    }
  }

  return { once, recall }
}

/** Several daemons may share a profile. The time limit covers a process id that was reused. */
function isRunningElsewhere({ holder, started_at }: ActionRow): boolean {
  const pid = Number.parseInt(holder ?? '')
  if (!pid || pid === process.pid || Math.abs(Date.now() - started_at) > LONGEST_ACTION_MS) {
    return false
  }
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
