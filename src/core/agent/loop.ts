import { ModelError, type ModelRequest, type Turn } from '../llm/port'
import { NO_USAGE } from '../llm/usage'
import { failIfCutOff, reserve, settle, usedAllowance } from '../runs/budget'
import { RunFailure, type RunContext } from '../runs/context'
import type { StepPosition } from '../runs/journal'
import { END_RUN } from '../runs/report'
import { withRetries } from '../runs/retry'
import type { ModelRef, ModelReply } from '../schema'
import { MAX_TOOL_ROUNDS } from '../util/limits'
import { runCalls } from './tool-step'
import type { Toolbox } from './toolbox'

export interface AgentChat {
  /** The prefix of its steps' keys. */
  scope: string
  turns: Turn[]
  model: ModelRef | null
  toolbox: Toolbox
}

export interface Answer {
  text: string
  /** The model found nothing to report. */
  quiet: boolean
}

/** The agent loop. When a run resumes, finished steps are replayed from the journal. */
export async function runAgentChat(
  ctx: RunContext,
  { scope, turns: prompt, model, toolbox }: AgentChat,
): Promise<Answer> {
  const turns = [...prompt]
  const texts: string[] = []
  const answer = (): string => texts.filter((text) => text.trim()).join('\n\n')

  for (let round = 0; ; round++) {
    const key = `${scope}/${round}`
    const forbidTools = round === MAX_TOOL_ROUNDS
    const request = { model, effort: ctx.plan.effort, turns, tools: toolbox.schemas, forbidTools }
    const reply = await modelStep(ctx, { key, scope, round }, request)
    texts.push(reply.text)
    if (forbidTools || reply.toolCalls.length === 0) return { text: answer(), quiet: false }

    const calls = reply.toolCalls.map((call, n) => ({
      call,
      position: { key: `${key}/${n}`, scope, round },
    }))
    const outcomes = await runCalls(ctx, toolbox, calls)
    turns.push({ role: 'assistant', text: reply.text, reply })
    for (const { call, result } of outcomes)
      turns.push({ role: 'tool', callId: call.id, text: result.text })

    const end = outcomes.find(({ call, result }) => call.name === END_RUN && result.status === 'ok')
    if (!end) continue
    const reason = String(end.call.arguments.reason ?? 'It gave no reason.')
    if (end.call.arguments.outcome === 'quiet') return { text: answer() || reason, quiet: true }
    throw new RunFailure(`The agent could not do it: ${reason}`, { partialText: answer() })
  }
}

const NO_PRICE =
  'This model has no price, so the money budget could not count it. Set its prices under Models.'
const ASKED_AGAIN =
  'An answer was longer than Zod had reserved from a shared budget, so it reserved more and asked again.'

/** Returns the journaled reply if there is one, so that no call is paid for twice. */
async function modelStep(
  ctx: RunContext,
  position: StepPosition,
  request: ModelRequest,
): Promise<ModelReply> {
  const saved = ctx.journal.get(position.key)
  if (saved?.type === 'model') return saved.reply
  return withRetries(ctx, position.key, () => callModel(ctx, position, request))
}

async function callModel(
  ctx: RunContext,
  position: StepPosition,
  request: ModelRequest,
  isLong = false,
): Promise<ModelReply> {
  const { clock, signal } = ctx
  signal.throwIfAborted()
  const reserved = await reserve(ctx, position.scope, request, isLong)
  const bounded = { ...request, maxOutputTokens: reserved?.allowance }
  const live = { runId: ctx.run.id, stepKey: position.key }
  const startedAt = clock.now()

  ctx.onLive?.({ ...live, delta: { type: 'restart' } })
  const answer = await ctx.models
    .call(bounded, signal, (delta) => ctx.onLive?.({ ...live, delta }))
    .catch((error: unknown) => {
      // After an abort nobody knows what was billed, so the estimate stays.
      if (error instanceof ModelError) return error
      throw error
    })

  const { usage, cutShort } = answer instanceof ModelError ? answer.details : answer
  const needsMore = reserved?.canGrow && cutShort && usedAllowance(reserved, usage ?? NO_USAGE)
  if (answer instanceof ModelError || needsMore) {
    if (reserved || usage)
      await ctx.lease.commit((tx, run) => settle(tx, run, reserved, usage ?? NO_USAGE, clock.now()))
    if (!needsMore) throw answer
    ctx.notes.add(ASKED_AGAIN)
    return callModel(ctx, position, request, true)
  }
  if (reserved) await failIfCutOff(ctx, reserved, answer)

  const unpriced = reserved?.capsMoney && answer.usage.costUsd === undefined && !answer.demo
  const reply = unpriced ? { ...answer, notes: [...answer.notes, NO_PRICE] } : answer
  const tookMs = Math.max(0, clock.now() - startedAt)
  const isFinal = !ctx.plan.harness && reply.toolCalls.length === 0
  const save = isFinal ? ctx.journal.saveWithEnding : ctx.journal.save
  await save(async (tx, run) => {
    await settle(tx, run, reserved, reply.usage, clock.now())
    return { ...position, type: 'model', startedAt, reply, tookMs }
  })
  return reply
}
