import type { Task } from '@core/schema'
import type { Cli } from './action'
import { note } from './output/text'

/** Warns of a dollar budget that cannot be enforced: a task's, or with no task the one for all. */
export async function noteUnenforceable(cli: Cli, task?: Task): Promise<void> {
  const { createModels } = await import('@core/llm')
  const { dailyBudgetWarning, taskBudgetWarning } = await import('@core/agent/budget-warning')
  const deps = { store: cli.store, models: createModels(cli) }
  const warning = await (task ? taskBudgetWarning(deps, task) : dailyBudgetWarning(deps))
  if (warning) note(`${warning} See \`zod model set --help\`.`)
}
