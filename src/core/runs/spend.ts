import type { Run, Spend, Usage } from '../records'
import { MINUTE_MS } from '../schedule/units'
import type { Transaction } from '../store/transact'

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0 }

export function addUsage(total: Usage, more: Usage, sign: 1 | -1 = 1): Usage {
  const priced = total.costUsd !== undefined || more.costUsd !== undefined
  const cachedTokens = (total.cachedTokens ?? 0) + sign * (more.cachedTokens ?? 0)
  const cacheWriteTokens = (total.cacheWriteTokens ?? 0) + sign * (more.cacheWriteTokens ?? 0)
  return {
    inputTokens: total.inputTokens + sign * more.inputTokens,
    outputTokens: total.outputTokens + sign * more.outputTokens,
    ...(cachedTokens > 0 && { cachedTokens }),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
    ...(priced && { costUsd: Math.max(0, (total.costUsd ?? 0) + sign * (more.costUsd ?? 0)) }),
    ...((total.estimated || more.estimated) && { estimated: true }),
  }
}

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens

/** `YYYY-MM-DD` in the computer's zone. */
export function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 10)
}

export const spendId = (day: string, scope: string): string => `${day}/${scope}`

export async function readSpend(
  tx: Transaction,
  day: string,
  scope: string,
  taskName: string,
): Promise<Spend> {
  const id = spendId(day, scope)
  const title = scope === 'all' ? 'All tasks' : scope === 'chat' ? 'Chat' : taskName
  return (await tx.get('spend', id)) ?? { id, day, scope, title, ...NO_USAGE }
}

/** Changes a run's usage and its day's totals alike. */
export async function charge(
  tx: Transaction,
  run: Run,
  day: string,
  change: (total: Usage) => Usage,
): Promise<void> {
  const scopes = run.taskId === null ? ['chat'] : [run.taskId, 'all']
  const rows = await Promise.all(scopes.map((scope) => readSpend(tx, day, scope, run.title)))
  for (const row of rows) tx.put('spend', { ...row, ...change(row) })
  tx.put('runs', { ...run, usage: change(run.usage) })
}
