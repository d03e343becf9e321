import { NO_USAGE } from '../llm/usage'
import type { Run, Spend, Usage } from '../schema'
import type { Transaction } from '../store/transact'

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
  for (const row of rows) {
    const { id, scope, title, noticedBudget } = row
    tx.put('spend', {
      id,
      day,
      scope,
      title,
      ...(noticedBudget && { noticedBudget }),
      ...change(row),
    })
  }
  tx.put('runs', { ...run, usage: change(run.usage) })
}
