import { formatMoney, formatTokens } from '@core/util/format'
import type { Budget, Task } from '@core/schema'

/** `5K tokens a run, $1.00 a day`. Empty when the task has no budget. */
export function describeBudgets(task: Pick<Task, 'runBudget' | 'dailyBudget'>): string {
  const limitsOf = ({ tokens, usd }: Budget, span: string): string[] => [
    ...(tokens ? [`${formatTokens(tokens)} tokens ${span}`] : []),
    ...(usd ? [`${formatMoney(usd)} ${span}`] : []),
  ]
  return [...limitsOf(task.runBudget, 'a run'), ...limitsOf(task.dailyBudget, 'a day')].join(', ')
}
