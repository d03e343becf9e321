import { raiseAlert } from '../delivery/alerts'
import { parallelSteps } from '../harness/check'
import { modelCallsAtOnce, stepOf } from '../harness/items'
import { learn, learnedAbout, pricesFrom } from '../llm/learned'
import { ModelError, type Bill, type ModelRequest, type Quote } from '../llm/port'
import { addUsage, costOf, estimatedPart, estimateMark, tokensOf } from '../llm/usage'
import type { Budget, Overrun, Prices, Run, Usage } from '../schema'
import { readSettings } from '../store/settings'
import { read, transact, type Transaction } from '../store/transact'
import { MINUTE_MS } from '../util/clock'
import { dayOf, formatMoney, plural } from '../util/format'
import { Parked, RunFailure, type RunContext } from './context'
import { charge, readSpend } from './spend'

/** The part of an answer that is reserved in advance. Few answers are longer. */
const USUAL_ANSWER_TOKENS = 8_192
const SHORTEST_ANSWER_TOKENS = 16
const USEFUL_ANSWER_TOKENS = 256
const KEPT_OVERRUNS = 100
/** Sums of money are off by rounding errors below this. */
const NEGLIGIBLE_USD = 1e-9

/** A call's estimate, counted as spent until its real usage is known. */
const BUDGET_RECHECK_MS = 5 * MINUTE_MS

export interface Reservation {
  day: string
  usage: Usage
  /** The longest answer that the call may give. Infinite under a dollar cap with no price. */
  allowance: number
  /** The allowance was kept to a usual answer's length, though the budgets have room for more. */
  canGrow: boolean
  quote: Quote
  limits: Limit[]
  /** The limit that set the allowance. */
  tightest?: Limit
}

/** What a call used, however it ended. */
export interface Spent {
  reserved: Reservation | undefined
  usage: Usage
  bills: Bill[]
}

interface Limit {
  name: string
  /** It is set in Usage, and not in the task. */
  isShared?: true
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
  { isLong, isFallback }: { isLong: boolean; isFallback: boolean },
): Promise<Reservation | undefined> {
  const limits = await limitsOn(ctx, scope)
  if (limits.length === 0) return undefined
  const quote = await ctx.models.quote(request)
  const { prices, maxOutputTokens } = quote
  const overrun = overrunOf(ctx.run, quote, limits)
  const inputTokens = quote.inputTokens + (overrun?.extraInputTokens ?? 0)
  const shortest = Math.max(SHORTEST_ANSWER_TOKENS, overrun?.outputTokens ?? 0)
  const isShared = limits.some(({ sharers }) => sharers > 1)

  const outcome = await ctx.lease.commit(async (tx, run) => {
    const day = dayOf(ctx.clock.now())
    let most = Infinity
    let tightest: Limit | undefined
    for (const limit of limits) {
      const spent = await spentUnder(tx, run, day, limit)
      const room = roomForAnswer(limit.budget, spent, inputTokens, prices)
      if (room < shortest) {
        const need = describeNeed(limit, quote, { inputTokens, outputTokens: shortest }, overrun)
        const message = `${describeLimit(limit, 'has no room for another model call', spent)} ${need}`
        // The first model may fit the budget, and answer when it is tried again.
        if (isFallback) return new ModelError('fatal', message, { fix: 'budget' })
        const failure = await budgetFailure(tx, run, day, limit, message)
        // An event does not come again, so it waits, unless a whole day's budget is too small for it.
        const canWait = run.trigger === 'event' && tokensOf(spent) > tokensOf(run.usage)
        return canWait ? waitForBudget(tx, run.id, failure, ctx.clock.now()) : failure
      }
      // Reserving all that is left would stop the other calls with nothing really spent.
      const useful = Math.max(USEFUL_ANSWER_TOKENS, shortest)
      const share = Math.min(room, Math.max(Math.floor(room / limit.sharers), useful))
      if (share < most) [most, tightest] = [share, limit]
    }
    const longest = Math.min(most, maxOutputTokens)
    const usual = Math.max(USUAL_ANSWER_TOKENS, shortest)
    const outputTokens = isShared && isLong ? longest : Math.min(longest, usual)
    const allowance = isShared ? outputTokens : most
    const canGrow = isShared && outputTokens < longest
    if (allowance < most) tightest = undefined
    const cost = prices && { costUsd: costOf({ inputTokens, outputTokens }, prices) }
    const usage = { inputTokens, outputTokens, ...cost, estimated: true }
    await charge(tx, run, day, (total) => addUsage(total, usage))
    return { day, usage, allowance, canGrow, quote, limits, tightest }
  })
  if (outcome instanceof Error) throw outcome
  return outcome
}

/** Whether an answer that was cut short was cut by its allowance, and not by the model's own limit. */
export function usedAllowance({ allowance }: Reservation, used: Usage): boolean {
  if (!used.estimated) return used.outputTokens >= allowance
  // An estimate misses hidden reasoning, and few models have a limit below a usual answer.
  return allowance <= USUAL_ANSWER_TOKENS || used.outputTokens >= allowance / 2
}

/**
 * Replaces the reservation, if there was one, with what the call really used. Returns whether the
 * call passed a cap, in which case the run gets a note.
 */
export async function settle(
  tx: Transaction,
  run: Run,
  { reserved, usage, bills }: Spent,
  now: number,
): Promise<boolean> {
  await charge(tx, run, reserved?.day ?? dayOf(now), (total) =>
    addUsage(reserved ? addUsage(total, reserved.usage, -1) : total, usage),
  )
  if (!reserved) return false

  const notes: string[] = []
  for (const limit of reserved.limits) {
    const spent = await spentUnder(tx, run, reserved.day, limit)
    if (hasPassed(limit.budget, spent, usage, reserved.usage))
      notes.push(describeLimit(limit, 'was passed', spent))
  }
  const charged = (await tx.get('runs', run.id)) ?? run
  if (notes.length > 0) tx.put('runs', { ...charged, notes: [...charged.notes, ...notes] })

  const bill = bills.at(-1)
  if (bill) await learnPrices(tx, reserved.quote, bill)
  if (bill && notes.length > 0) await learnOverrun(tx, run, reserved, bill)
  return notes.length > 0
}

/**
 * Cancelling takes the lease away, but only the runner knows how much had streamed. So this one
 * write is made without a lease, and only to a run that is still cancelled.
 */
export function settleCancelled({ store, clock, run }: RunContext, spent: Spent): Promise<void> {
  return transact(store, async (tx) => {
    const current = await tx.get('runs', run.id)
    if (current?.status !== 'cancelled') return
    // A run that came back from a backup may not contain the reservation.
    if (spent.reserved && estimatedPart(current.usage) < tokensOf(spent.reserved.usage)) return
    await settle(tx, current, spent, clock.now())
  })
}

/** Half an answer must not pass for a result. It is paid for but not journaled, so a retry asks again. */
export async function failIfCutOff({ lease, clock }: RunContext, spent: Spent): Promise<void> {
  const { reserved, usage } = spent
  if (!reserved?.tightest || !usedAllowance(reserved, usage)) return
  const { day, tightest, allowance } = reserved
  throw await lease.commit(async (tx, run) => {
    const passed = await settle(tx, run, spent, clock.now())
    const what = `cut the answer off after ${plural(allowance, 'token')}`
    const message = describeLimit(tightest, what, await spentUnder(tx, run, day, tightest))
    const failure = await budgetFailure(tx, run, day, tightest, message)
    if (passed) failure.details.alreadyReported = false
    return failure
  })
}

/** A call that kept within its reservation is not the one that passed the cap. */
function hasPassed({ tokens, usd }: Budget, total: Usage, used: Usage, reserved: Usage): boolean {
  const usdOf = ({ costUsd = 0 }: Usage): number => costUsd
  return (
    (tokensOf(total) > (tokens ?? Infinity) && tokensOf(used) > tokensOf(reserved)) ||
    (usdOf(total) > (usd ?? Infinity) + NEGLIGIBLE_USD && usdOf(used) > usdOf(reserved))
  )
}

async function learnPrices(tx: Transaction, quote: Quote, bill: Bill): Promise<void> {
  const before = learnedAbout(quote)?.prices
  const prices = pricesFrom(bill, before)
  if (prices !== before) await learn(tx, quote, (known) => ({ ...known, prices }))
}

const budgetsKey = (limits: Limit[]): string =>
  JSON.stringify(limits.map(({ budget }) => [budget.tokens, budget.usd]))

function overrunOf({ taskId }: Run, quote: Quote, limits: Limit[]): Overrun | undefined {
  return learnedAbout(quote)?.overruns?.find(
    (overrun) => overrun.taskId === taskId && overrun.budgets === budgetsKey(limits),
  )
}

/** Remembers the tokens that Zod could neither foresee nor cut off, so that the cap holds next time. */
async function learnOverrun(
  tx: Transaction,
  run: Run,
  { quote, limits, allowance }: Reservation,
  { usage, estimatedInput }: Bill,
): Promise<void> {
  const { taskId } = run
  const before = overrunOf(run, quote, limits)
  const excess = usage.estimated ? 0 : Math.max(0, usage.outputTokens - allowance)
  // A few tokens too many are the provider's way of counting, and not a limit that it ignores.
  const isIgnored = excess > SHORTEST_ANSWER_TOKENS
  const extraInput = Math.max(0, usage.inputTokens - estimatedInput) + (isIgnored ? 0 : excess)
  const unlimited = isIgnored ? usage.outputTokens : 0
  if (taskId === null || extraInput + unlimited === 0) return
  const overrun = {
    taskId,
    budgets: budgetsKey(limits),
    extraInputTokens: Math.max(extraInput, before?.extraInputTokens ?? 0),
    outputTokens: Math.max(unlimited, before?.outputTokens ?? 0),
  }
  await learn(tx, quote, (known) => {
    const others = known.overruns?.filter((other) => other.taskId !== taskId) ?? []
    return { ...known, overruns: [...others, overrun].slice(-KEPT_OVERRUNS) }
  })
}

async function limitsOn(
  { store, run, plan, journal }: RunContext,
  scope: string,
): Promise<Limit[]> {
  const { taskId } = run
  if (taskId === null) return []
  const [task, settings] = await Promise.all([read(store, 'tasks', taskId), readSettings(store)])
  const steps = plan.harness?.steps ?? []
  const own = steps.find(({ name }) => name === stepOf(scope))
  const sharers = parallelSteps(steps, stepOf(scope))
    .filter(({ name }) => !('output' in (journal.get(name) ?? {})))
    .reduce((sum, step) => sum + modelCallsAtOnce(step), own ? modelCallsAtOnce(own) : 1)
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
      isShared: true,
      budget: settings.dailyBudget,
      sharers: settings.maxActiveRuns + sharers - 1,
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

function describeLimit(
  { name, budget: { tokens, usd } }: Limit,
  what: string,
  spent: Usage,
): string {
  const mark = estimateMark(spent)
  const amounts = [
    tokens !== undefined &&
      `${mark}${tokensOf(spent).toLocaleString('en')} of ${plural(tokens, 'token')}`,
    usd !== undefined && `${mark}${formatMoney(spent.costUsd ?? 0)} of ${formatMoney(usd)}`,
  ]
  return `${name} ${what}: ${amounts.filter(Boolean).join(' and ')} used.`
}

/** Without this, a budget of which nothing is used would seem to refuse for no reason. */
function describeNeed({ budget }: Limit, quote: Quote, least: Usage, overrun?: Overrun): string {
  const prices = budget.usd === undefined ? undefined : quote.prices
  const cost = prices ? ` and ${formatMoney(costOf(least, prices))}` : ''
  const isLearned = overrun ?? (prices && learnedAbout(quote)?.prices)
  const basis = isLearned ? `, going by what ${quote.provider.name} billed before` : ''
  const remedy = overrun ? ' If that bill was an exception, change the budget to try again.' : ''
  return `A call to ${quote.model} needs about ${plural(tokensOf(least), 'token')}${cost}${basis}.${remedy}`
}

async function budgetFailure(
  tx: Transaction,
  run: Run,
  day: string,
  limit: Limit,
  message: string,
): Promise<RunFailure> {
  const { tokens, usd } = limit.budget
  const fix = { fix: 'budget', ...(!limit.isShared && { inTask: true }) } as const
  if (!limit.scopes) return new RunFailure(message, fix)

  const row = await readSpend(tx, day, limit.scopes.told, run.title)
  if (!run.rehearsal) tx.put('spend', { ...row, noticedBudget: limit.budget })
  return new RunFailure(`${message} The budget starts again at midnight.`, {
    ...fix,
    countsTowardPause: false,
    alreadyReported: row.noticedBudget?.tokens === tokens && row.noticedBudget?.usd === usd,
  })
}

/** Looks again now and then, as the user may raise the budget before midnight. */
async function waitForBudget(
  tx: Transaction,
  runId: string,
  { message, details }: RunFailure,
  now: number,
): Promise<Parked> {
  const run = await tx.get('runs', runId)
  const task = await tx.get('tasks', run?.taskId ?? '')
  const retry = { at: now, stepKey: '@budget', reason: message, offline: false }
  if (run && run.retries.at(-1)?.stepKey !== retry.stepKey)
    tx.put('runs', { ...run, retries: [...run.retries, retry] })
  if (task && !details.alreadyReported)
    await raiseAlert(tx, { title: task.name, body: `${message} Its events wait.`, task }, now)
  const untilMidnightMs = new Date(now).setHours(24, 0, 0, 0) - now
  return new Parked({ backoffMs: Math.min(BUDGET_RECHECK_MS, untilMidnightMs) })
}
