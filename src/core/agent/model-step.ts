// One model call of a run: reserved from the budgets, made, paid for and journaled.
import { refOf } from '../llm/choose'
import { withFallback, type Fallback } from '../llm/fallback'
import { ModelError, type Bill, type ModelRequest } from '../llm/port'
import { addUsage, NO_USAGE } from '../llm/usage'
import {
  failIfCutOff,
  reserve,
  settle,
  settleCancelled,
  usedAllowance,
  type Spent,
} from '../runs/budget'
import type { RunContext } from '../runs/context'
import type { StepPosition } from '../runs/journal'
import { LeaseLost } from '../runs/lease'
import { withRetries } from '../runs/retry'
import type { ModelReply, ModelStep, ReplyFlag } from '../schema'

const NO_PRICE =
  'This model has no price, so the money budget could not count it. Set its prices under Models.'
const ASKED_AGAIN =
  'An answer was longer than Zod had reserved from a shared budget, so it reserved more and asked again.'

/** `flag` says why the model is made to answer now. It is journaled with the reply. */
export type StepRequest = ModelRequest & { flag?: ReplyFlag }

/** Returns the journaled reply if there is one, so that no call is paid for twice. */
export async function modelStep(
  ctx: RunContext,
  position: StepPosition & Pick<ModelStep, 'corrects' | 'setup'>,
  request: StepRequest,
): Promise<ModelReply> {
  ctx.onRequest?.(position.key, request)
  const saved = ctx.journal.get(position.key)
  if (saved?.type === 'model') return saved.reply
  return withRetries(ctx, position.key, () =>
    withFallback(ctx.store, (fallback) => callModel(ctx, position, request, fallback)),
  )
}

async function callModel(
  ctx: RunContext,
  position: StepPosition,
  request: StepRequest,
  fallback: Fallback | undefined,
  isLong = false,
): Promise<ModelReply> {
  const { clock, signal } = ctx
  signal.throwIfAborted()
  const wanted = { ...request, model: fallback?.model ?? request.model }
  const reserved = await reserve(ctx, position.scope, wanted, { isLong, isFallback: !!fallback })
  // The model is named, so that a change of the default cannot put a dearer one in its place.
  const bounded = reserved
    ? { ...wanted, model: refOf(reserved.quote), maxOutputTokens: reserved.allowance }
    : wanted
  const live = { runId: ctx.run.id, stepKey: position.key }
  const startedAt = clock.now()
  const bills: Bill[] = []

  ctx.onLive?.({ ...live, delta: { type: 'restart' } })
  const { answer, error } = await ctx.models
    .call(
      bounded,
      signal,
      (delta) => ctx.onLive?.({ ...live, delta }),
      (bill) => bills.push(bill),
    )
    .then(
      (reply) => ({ answer: reply, error: undefined }),
      (thrown: unknown) => ({ answer: undefined, error: thrown }),
    )

  const ending = answer ?? (error instanceof ModelError ? error.details : {})
  const usage = ending.usage ?? bills.reduce((sum, bill) => addUsage(sum, bill.usage), NO_USAGE)
  const spent = { reserved, usage, bills }
  const needsMore = reserved?.canGrow && ending.cutShort && usedAllowance(reserved, usage)
  try {
    if (ending.cutShort && !needsMore) await failIfCutOff(ctx, spent)
    if (answer && !needsMore) {
      const notes = [...(fallback ? [fallback.note] : []), ...answer.notes]
      const flags = request.flag && { flags: [request.flag, ...(answer.flags ?? [])] }
      return await saveReply(ctx, { ...position, startedAt }, { ...answer, notes, ...flags }, spent)
    }
    if (reserved || usage !== NO_USAGE)
      await ctx.lease.commit((tx, run) => settle(tx, run, spent, clock.now()))
  } catch (failure) {
    if (failure instanceof LeaseLost) await settleCancelled(ctx, spent)
    throw failure
  }
  if (!needsMore) throw error
  ctx.notes.add(ASKED_AGAIN)
  return callModel(ctx, position, request, fallback, true)
}

async function saveReply(
  { clock, plan, journal }: RunContext,
  step: StepPosition & { startedAt: number },
  answer: ModelReply,
  spent: Spent,
): Promise<ModelReply> {
  const { reserved } = spent
  const capsMoney = reserved?.limits.some(({ budget }) => budget.usd !== undefined)
  const unpriced = capsMoney && answer.usage.costUsd === undefined && !answer.demo
  const reply = unpriced ? { ...answer, notes: [...answer.notes, NO_PRICE] } : answer
  const tookMs = Math.max(0, clock.now() - step.startedAt)
  // A reservation is settled at once, as the run may be cancelled before its last commit.
  const isDeferred = !plan.harness && reply.toolCalls.length === 0 && !reserved
  const save = isDeferred ? journal.saveWithEnding : journal.save
  await save(async (tx, run) => {
    const passed = await settle(tx, run, spent, clock.now())
    const flags = passed && { flags: [...(reply.flags ?? []), 'over-budget' as const] }
    return { ...step, type: 'model', reply: { ...reply, ...flags }, tookMs }
  })
  return reply
}
