import { parallelSteps } from '../harness/check'
import type { ModelRequest } from '../llm/port'
import { addUsage, costOf, tokensOf } from '../llm/usage'
import type { Budget, ModelReply, Prices, Run, Usage } from '../schema'
import { readSettings } from '../store/settings'
import { read, type Transaction } from '../store/transact'
import { dayOf, formatMoney, plural } from '../util/format'
import { RunFailure, type RunContext } from './context'
import { charge, readSpend } from './spend'

/** The part of an answer that is reserved in advance. Few answers are longer. */
const USUAL_ANSWER_TOKENS = 8_192
const SHORTEST_ANSWER_TOKENS = 16
const USEFUL_ANSWER_TOKENS = 256

/** A call's estimate, counted as spent until its real usage is known. */
export interface Reservation {
  day: string
  usage: Usage
  /** The longest answer that the call may give. Infinite under a dollar cap with no price. */
  allowance: number
  /** The allowance was kept to a usual answer's length, though the budgets have room for more. */
  canGrow: boolean
  /** Money is capped, so a call of unknown cost is worth a note. */
  capsMoney: boolean
  /** The limit that set the allowance. */
  tightest?: Limit
}

interface Limit {
  name: string
  budget: Budget
  /** How many calls may draw on it at once. */
  sharers: number
  /**
   * For a daily limit: the scope of spend that it caps, and the scope that records the user being
   * told.
   */
  scopes?: { capped: string; told: string }
}

/**
 * Throws when a budget has no room for the call. Returns undefined when no budget applies.
 *
 * A call that has its budgets to itself may use all that is left, but only a usual answer is
 * counted in advance, so that a crash does not use them up. Where other calls draw on a budget,
 * the whole allowance must be counted in advance. It is then a usual answer's, unless `isLong`.
 */
export async function reserve(
  ctx: RunContext,
  scope: string,
  request: ModelRequest,
  isLong: boolean,
): Promise<Reservation | undefined> {
  const limits = await limitsOn(ctx, scope)
  if (limits.length === 0) return undefined
  const {
    inputTokens,
    prices,
    maxOutputTokens = USUAL_ANSWER_TOKENS,
  } = await ctx.models.quote(request)
  const isShared = limits.some(({ sharers }) => sharers > 1)

  const outcome = await ctx.lease.commit(async (tx, run) => {
    const day = dayOf(ctx.clock.now())
    let most = Infinity
    let tightest: Limit | undefined
    for (const limit of limits) {
      const spent = await spentUnder(tx, run, day, limit)
      const room = roomForAnswer(limit.budget, spent, inputTokens, prices)
      if (room < SHORTEST_ANSWER_TOKENS)
        return budgetFailure(tx, run, day, limit, 'has no room for another model call')
      // Reserving all that is left would stop the other calls with nothing really spent.
      const share = Math.min(room, Math.max(Math.floor(room / limit.sharers), USEFUL_ANSWER_TOKENS))
      if (share < most) [most, tightest] = [share, limit]
    }
    const longest = Math.min(most, maxOutputTokens)
    const outputTokens = isShared && isLong ? longest : Math.min(longest, USUAL_ANSWER_TOKENS)
    const allowance = isShared ? outputTokens : most
    const canGrow = isShared && outputTokens < longest
    if (allowance < most) tightest = undefined
    const cost = prices && { costUsd: costOf({ inputTokens, outputTokens }, prices) }
    const usage = { inputTokens, outputTokens, ...cost }
    await charge(tx, run, day, (total) => addUsage(total, usage))
    const capsMoney = limits.some(({ budget }) => budget.usd !== undefined)
    return { day, usage, allowance, canGrow, capsMoney, tightest }
  })
  if (outcome instanceof RunFailure) throw outcome
  return outcome
}

/** Whether an answer that was cut short was cut by its allowance, and not by the model's own limit. */
export function usedAllowance({ allowance }: Reservation, used: Usage): boolean {
  if (!used.estimated) return used.outputTokens >= allowance
  // An estimate misses hidden reasoning, and few models have a limit below a usual answer.
  return allowance <= USUAL_ANSWER_TOKENS || used.outputTokens >= allowance / 2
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

/** Half an answer must not pass for a result. It is paid for but not journaled, so a retry asks again. */
export async function failIfCutOff(
  { lease, clock }: RunContext,
  reserved: Reservation,
  { cutShort, usage }: ModelReply,
): Promise<void> {
  const { day, tightest, allowance } = reserved
  if (!cutShort || !tightest || !usedAllowance(reserved, usage)) return
  throw await lease.commit(async (tx, run) => {
    await settle(tx, run, reserved, usage, clock.now())
    return budgetFailure(
      tx,
      run,
      day,
      tightest,
      `cut the answer off after ${plural(allowance, 'token')}`,
    )
  })
}

async function limitsOn(
  { store, run, plan, journal }: RunContext,
  scope: string,
): Promise<Limit[]> {
  const { taskId } = run
  if (taskId === null) return []
  const [task, settings] = await Promise.all([read(store, 'tasks', taskId), readSettings(store)])
  const others = parallelSteps(plan.harness?.steps ?? [], scope).filter(
    ({ name, kind }) => kind === 'agent' && !('output' in (journal.get(name) ?? {})),
  )
  const sharers = 1 + others.length
  const limits: Limit[] = [
    { name: "This run's budget", budget: plan.runBudget, sharers },
    {
      name: "This task's daily budget",
      budget: task?.dailyBudget ?? {},
      sharers,
      scopes: { capped: taskId, told: taskId },
    },
    {
      name: 'The daily budget of all tasks',
      budget: settings.dailyBudget,
      sharers: settings.maxActiveRuns + others.length,
      // A task that never notifies must not use up the one notice that all tasks share.
      scopes: { capped: 'all', told: task?.notify === 'never' ? taskId : 'all' },
    },
  ]
  return limits.filter(({ budget }) => budget.tokens !== undefined || budget.usd !== undefined)
}

async function spentUnder(tx: Transaction, run: Run, day: string, limit: Limit): Promise<Usage> {
  if (limit.scopes) return readSpend(tx, day, limit.scopes.capped, run.title)
  return ((await tx.get('runs', run.id)) ?? run).usage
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

async function budgetFailure(
  tx: Transaction,
  run: Run,
  day: string,
  limit: Limit,
  what: string,
): Promise<RunFailure> {
  const { tokens, usd } = limit.budget
  const spent = await spentUnder(tx, run, day, limit)
  const amounts = [
    tokens !== undefined &&
      `${tokensOf(spent).toLocaleString('en')} of ${tokens.toLocaleString('en')} tokens`,
    usd !== undefined && `${formatMoney(spent.costUsd ?? 0)} of ${formatMoney(usd)}`,
  ]
  const message = `${limit.name} ${what}: ${amounts.filter(Boolean).join(' and ')} used.`
  if (!limit.scopes) return new RunFailure(message, { fix: 'budget' })

  const row = await readSpend(tx, day, limit.scopes.told, run.title)
  if (!run.rehearsal) tx.put('spend', { ...row, noticedBudget: limit.budget })
  return new RunFailure(`${message} It starts again at midnight.`, {
    fix: 'budget',
    countsTowardPause: false,
    alreadyReported: row.noticedBudget?.tokens === tokens && row.noticedBudget?.usd === usd,
  })
}
