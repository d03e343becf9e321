import { DEFAULT_MAX_ITEMS, isForEach } from '../harness/items'
import { itemsOf } from '../harness/data'
import { fill, variablesIn } from '../harness/template'
import { asModelError, ModelError, type Quote } from '../llm/port'
import { addUsage, costOf, NO_USAGE, tokensOf } from '../llm/usage'
import type { RuntimeDeps } from '../runs/context'
import { dueBetween, nextOccurrence } from '../schedule/next'
import type { Harness, HarnessStep, Timing, Usage } from '../schema'
import { read } from '../store/transact'
import type { TaskDraft } from '../tasks/draft'
import { DAY_MS } from '../util/clock'
import { InputError } from '../util/errors'
import { FREQUENT_MS } from '../util/limits'
import { sampleRequest } from './prompt'

export const MONTH_MS = 30 * DAY_MS
const RUNS_AVERAGED = 5
/** Guesses, for a task that has not run yet. */
const ANSWER_TOKENS = 400
const LIST_ITEMS = 10

/** The coming 30 days. A watch is counted as though every check found a change. */
export interface Forecast {
  runs: number
  tokens: number
  /** Absent when the model has no price. */
  costUsd?: number
  basis: 'past' | 'estimate'
  /** On average, it would call a model more often than every ten minutes. */
  tooFrequent: boolean
}

/** Undefined when the schedule gives no number: it is due once, never, or after another task. */
export async function forecastOf(
  deps: RuntimeDeps,
  draft: TaskDraft,
): Promise<Forecast | undefined> {
  const now = deps.clock.now()
  const runs = draft.schedule.kind === 'once' ? 0 : runsInMonth({ ...draft, anchorAt: now }, now)
  if (runs === 0 || draft.command !== undefined) return undefined

  const past = await pastUsage(deps, draft)
  const harness = await read(deps.store, 'harnesses', draft.harnessId ?? '')
  const samples = past.length > 0 ? past : [await estimatedUsage(deps, draft, harness)]
  const total = samples.reduce((sum, usage) => addUsage(sum, usage), NO_USAGE)
  const scale = runs / samples.length
  return {
    runs,
    tokens: Math.round(tokensOf(total) * scale),
    costUsd: total.costUsd === undefined ? undefined : total.costUsd * scale,
    basis: past.length > 0 ? 'past' : 'estimate',
    tooFrequent: !draft.watch && runs > MONTH_MS / FREQUENT_MS,
  }
}

export function runsInMonth(timing: Timing, now: number): number {
  const first = nextOccurrence(timing, now)
  return first === null ? 0 : dueBetween(timing, first, now + MONTH_MS, 0).count
}

/** Only past runs with the same prompt, model and harness predict the next one. */
async function pastUsage({ store }: RuntimeDeps, draft: TaskDraft): Promise<Usage[]> {
  const progress = draft.id === undefined ? undefined : await read(store, 'progress', draft.id)
  const done = progress?.recent.filter(({ status }) => status === 'done') ?? []
  const runs = await Promise.all(
    done.slice(-RUNS_AVERAGED).map(({ runId }) => read(store, 'runs', runId)),
  )
  return runs.flatMap((run) =>
    run?.plan?.prompt === draft.prompt &&
    run.plan.model?.model === draft.model?.model &&
    (run.plan.harness?.id ?? null) === draft.harnessId
      ? [run.usage]
      : [],
  )
}

/** One model call for the prompt, or for each agent step of its harness and each of its items. */
export async function estimatedUsage(
  deps: RuntimeDeps,
  draft: Parameters<typeof sampleRequest>[1],
  harness: Harness | null | undefined,
): Promise<Usage> {
  const calls = harness?.steps.reduce((sum, step) => sum + callsOf(step, draft.prompt), 0) ?? 1
  const quote = await deps.models.quote(await sampleRequest(deps, draft)).catch(asModelError)
  const { inputTokens = 0, prices }: Partial<Quote> = quote instanceof ModelError ? {} : quote
  const usage = { inputTokens: calls * inputTokens, outputTokens: calls * ANSWER_TOKENS }
  return prices ? { ...usage, costUsd: costOf(usage, prices) } : usage
}

/** A list that is written in the harness or in the prompt is counted. */
function callsOf(step: HarnessStep, prompt: string): number {
  if (step.kind !== 'agent') return 0
  if (!isForEach(step)) return 1
  const isKnown = variablesIn(step.forEach).every((variable) => variable === 'input')
  const limit = step.maxItems ?? DEFAULT_MAX_ITEMS
  try {
    return Math.min(
      isKnown
        ? itemsOf(
            fill(step.forEach, () => prompt),
            '',
          ).length
        : LIST_ITEMS,
      limit,
    )
  } catch (error) {
    // The run would fail before it called a model.
    if (error instanceof InputError) return 0
    throw error
  }
}
