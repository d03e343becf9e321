import { formatMoney } from '../format'
import { costOf } from '../models/usage'
import type { ModelRequest } from '../ports/models'
import type { Budget, Prices, Run, Usage } from '../records'
import { read, type Transaction } from '../store/transact'
import { RunFailure, type RunEnv } from './env'
import { addUsage, charge, dayOf, readSpend, tokensOf } from './spend'

const LONGEST_ANSWER_TOKENS = 8_192
const SHORTEST_ANSWER_TOKENS = 16
const USEFUL_ANSWER_TOKENS = 256

/** A call's estimate, counted as spent until its real usage is known. */
export interface Reservation {
  day: string
  usage: Usage
  /** Money is capped, so a call of unknown cost is worth a note. */
  capsMoney: boolean
}

interface Limit {
  name: string
  budget: Budget
  /** The row of the day's spend that it caps; none for the run's own. */
  scope?: string
  /** How many runs may draw on it at once. */
  sharers: number
}

/** Throws when a budget has no room for the call. Gives nothing when no budget applies. */
export async function reserve(
  env: RunEnv,
  request: ModelRequest,
): Promise<Reservation | undefined> {
  const limits = await limitsOn(env)
  if (limits.length === 0) return undefined
  const { inputTokens, prices } = await env.models.quote(request)

  const outcome = await env.hold.commit(async (tx, run) => {
    const day = dayOf(env.clock.now())
    let outputTokens = LONGEST_ANSWER_TOKENS
    for (const limit of limits) {
      const spent =
        limit.scope === undefined ? run.usage : await readSpend(tx, day, limit.scope, run.title)
      const room = roomForAnswer(limit.budget, spent, inputTokens, prices)
      if (room < SHORTEST_ANSWER_TOKENS) return stop(tx, run, day, limit, spent)
      // Reserving all that is left would stop the other runs with nothing really spent.
      const share = Math.max(Math.floor(room / limit.sharers), USEFUL_ANSWER_TOKENS)
      outputTokens = Math.min(outputTokens, room, share)
    }
    const cost = prices && { costUsd: costOf({ inputTokens, outputTokens }, prices) }
    const usage = { inputTokens, outputTokens, ...cost }
    await charge(tx, run, day, (total) => addUsage(total, usage))
    return { day, usage, capsMoney: limits.some(({ budget }) => budget.usd !== undefined) }
  })
  if (outcome instanceof RunFailure) throw outcome
  return outcome
}

/** Replaces the estimate, if there was one, with what the call really used. */
export function settle(
  tx: Transaction,
  run: Run,
  reserved: Reservation | undefined,
  used: Usage,
  now: number,
): Promise<void> {
  return charge(tx, run, reserved?.day ?? dayOf(now), (total) =>
    addUsage(reserved ? addUsage(total, reserved.usage, -1) : total, used),
  )
}

async function limitsOn({ store, run, plan, settings }: RunEnv): Promise<Limit[]> {
  if (run.taskId === null) return []
  const task = await read(store, 'tasks', run.taskId)
  const limits: Limit[] = [
    { name: "This run's budget", budget: plan.runBudget, sharers: 1 },
    {
      name: "This task's daily budget",
      budget: task?.dailyBudget ?? {},
      scope: run.taskId,
      sharers: 1,
    },
    {
      name: 'The daily budget of all tasks',
      budget: settings.dailyBudget,
      scope: 'all',
      sharers: settings.maxActiveRuns,
    },
  ]
  return limits.filter(({ budget }) => budget.tokens !== undefined || budget.usd !== undefined)
}

function roomForAnswer(
  { tokens, usd }: Budget,
  spent: Usage,
  inputTokens: number,
  prices?: Prices,
): number {
  const byTokens = tokens === undefined ? Infinity : tokens - tokensOf(spent) - inputTokens
  if (usd === undefined) return Math.floor(byTokens)
  const leftUsd = usd - (spent.costUsd ?? 0) - (inputTokens * (prices?.inputPerMillion ?? 0)) / 1e6
  const byMoney = leftUsd <= 0 ? 0 : (leftUsd * 1e6) / (prices?.outputPerMillion ?? 0)
  return Math.floor(Math.min(byTokens, byMoney))
}

async function stop(
  tx: Transaction,
  run: Run,
  day: string,
  limit: Limit,
  spent: Usage,
): Promise<RunFailure> {
  const { tokens, usd } = limit.budget
  const amounts = [
    tokens !== undefined &&
      `${tokensOf(spent).toLocaleString('en')} of ${tokens.toLocaleString('en')} tokens`,
    usd !== undefined && `${formatMoney(spent.costUsd ?? 0)} of ${formatMoney(usd)}`,
  ]
  const message = `${limit.name} has no room for another model call: ${amounts.filter(Boolean).join(' and ')} used.`
  if (limit.scope === undefined) return new RunFailure(message, { fix: 'budget' })

  const row = await readSpend(tx, day, limit.scope, run.title)
  if (!run.rehearsal) tx.put('spend', { ...row, stopNoticed: true })
  const repeated = row.stopNoticed === true && run.trigger !== 'manual'
  return new RunFailure(`${message} It starts again at midnight.`, {
    fix: 'budget',
    excused: true,
    repeated,
  })
}
