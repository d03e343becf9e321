// A dollar budget can only count calls that have a price. These say so when one is saved.
import { asModelError, ModelError } from '../llm/port'
import type { RuntimeDeps } from '../runs/context'
import type { ModelRef, Task } from '../schema'
import { readSettings } from '../store/settings'
import { everyRow, read } from '../store/transact'

type Deps = Pick<RuntimeDeps, 'store' | 'models'>
type ModelUse = Pick<Task, 'model' | 'harnessId'>

/** Undefined when the task has no dollar budget, or every model that it can call has a price. */
export async function taskBudgetWarning(
  deps: Deps,
  task: ModelUse & Pick<Task, 'runBudget' | 'dailyBudget'>,
): Promise<string | undefined> {
  const capsMoney = (task.runBudget.usd ?? task.dailyBudget.usd) !== undefined
  return capsMoney ? unpricedWarning(deps, [task]) : undefined
}

/** The same for the daily budget of all tasks, as it is saved now. */
export async function dailyBudgetWarning(deps: Deps): Promise<string | undefined> {
  if ((await readSettings(deps.store)).dailyBudget.usd === undefined) return undefined
  const tasks = await everyRow(deps.store, 'tasks')
  return unpricedWarning(deps, tasks.length > 0 ? tasks : [{ model: null, harnessId: null }])
}

async function unpricedWarning(
  { store, models }: Deps,
  tasks: ModelUse[],
): Promise<string | undefined> {
  const { fallbackModel } = await readSettings(store)
  const refs: (ModelRef | null)[] = []
  for (const { model, harnessId } of tasks) {
    const harness = harnessId === null ? undefined : await read(store, 'harnesses', harnessId)
    const steps = harness?.steps.filter((step) => step.kind === 'agent')
    refs.push(...(steps?.map((step) => step.model ?? model) ?? [model]))
  }
  if (fallbackModel && refs.length > 0) refs.push(fallbackModel)

  const unpriced = new Set<string>()
  for (const model of new Map(refs.map((ref) => [JSON.stringify(ref), ref])).values()) {
    const request = { model, turns: [], tools: [], forbidTools: false }
    const quote = await models.quote(request).catch(asModelError)
    // A model that cannot be found spends nothing, and its runs say why.
    if (!(quote instanceof ModelError) && !quote.prices) unpriced.add(quote.model)
  }
  if (unpriced.size === 0) return undefined
  return (
    `Zod has no price for ${[...unpriced].join(', ')}, so it cannot enforce a dollar budget. ` +
    'Set the prices, or add a token budget. If the provider reports costs, Zod learns the price from the first call, which may pass the budget.'
  )
}
