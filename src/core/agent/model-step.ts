import { ModelError, type ModelRequest } from '../ports/models'
import type { ModelReply } from '../records'
import { failIfCutOff, reserve, settle, usedAllowance } from '../runs/budget'
import type { RunEnv } from '../runs/env'
import type { Place } from '../runs/journal'
import { withRetries } from '../runs/retry'
import { NO_USAGE } from '../runs/spend'

const NO_PRICE =
  'This model has no price, so the money budget could not count it. Set its prices under Models.'
const ASKED_AGAIN =
  'An answer was longer than Zod had reserved from a shared budget, so it reserved more and asked again.'

/** The model's reply at this place: from the journal if it is there, so nothing is paid for twice. */
export async function modelStep(
  env: RunEnv,
  place: Place,
  request: ModelRequest,
): Promise<ModelReply> {
  const saved = env.journal.get(place.key)
  if (saved?.type === 'model') return saved.reply
  return withRetries(env, place.key, () => callModel(env, place, request))
}

async function callModel(
  env: RunEnv,
  place: Place,
  request: ModelRequest,
  isLong = false,
): Promise<ModelReply> {
  const { clock, signal } = env
  signal.throwIfAborted()
  const reserved = await reserve(env, place.scope, request, isLong)
  const bounded = { ...request, maxOutputTokens: reserved?.allowance }
  const live = { runId: env.run.id, stepKey: place.key }
  const startedAt = clock.now()

  env.onLive?.({ ...live, delta: { type: 'restart' } })
  const answer = await env.models
    .call(bounded, signal, (delta) => env.onLive?.({ ...live, delta }))
    .catch((error: unknown) => {
      // After an abort nobody knows what was billed, so the estimate stays.
      if (error instanceof ModelError) return error
      throw error
    })

  const { usage, cutShort } = answer instanceof ModelError ? answer.details : answer
  const needsMore = reserved?.canGrow && cutShort && usedAllowance(reserved, usage ?? NO_USAGE)
  if (answer instanceof ModelError || needsMore) {
    if (reserved || usage)
      await env.hold.commit((tx, run) => settle(tx, run, reserved, usage ?? NO_USAGE, clock.now()))
    if (!needsMore) throw answer
    env.notes.add(ASKED_AGAIN)
    return callModel(env, place, request, true)
  }
  if (reserved) await failIfCutOff(env, reserved, answer)

  const unpriced = reserved?.capsMoney && answer.usage.costUsd === undefined && !answer.demo
  const reply = unpriced ? { ...answer, notes: [...answer.notes, NO_PRICE] } : answer
  const tookMs = Math.max(0, clock.now() - startedAt)
  const isFinal = !env.plan.harness && reply.toolCalls.length === 0
  const save = isFinal ? env.journal.saveWithEnding : env.journal.save
  await save(async (tx, run) => {
    await settle(tx, run, reserved, reply.usage, clock.now())
    return { ...place, type: 'model', startedAt, reply, tookMs }
  })
  return reply
}
