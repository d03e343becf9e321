// A replay is a rehearsal that gets the inputs of a past run, and another plan.
import { estimatedUsage } from '../agent/forecast'
import { isRunInApp } from '../agent/prompt'
import { stepOf } from '../harness/items'
import { templatesOf, variablesIn } from '../harness/template'
import { asModelError, ModelError } from '../llm/port'
import { estimateTokens } from '../llm/tokens'
import { addUsage, costOf, NO_USAGE, tokensOf } from '../llm/usage'
import { CARD_GUIDE } from '../reply/prompt'
import { planOf } from '../runs/claim'
import type { RuntimeDeps } from '../runs/context'
import { newRun, putRun } from '../runs/queue'
import { whyNoReplay } from '../runs/recording'
import type { RunView } from '../runs/report'
import type { ModelRef, Plan, Prices, Run, Task, Usage } from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { list, read, transact, type AppContext } from '../store/transact'
import { sameContent } from '../store/versions'
import type { TaskDraft } from '../tasks/draft'
import { InputError } from '../util/errors'
import { formatMoney, formatTokens, plural } from '../util/format'
import { newId } from '../util/ids'
import { sameValue } from '../util/json'
import { inputProblems } from '../util/limits'
import { quoteNames } from '../util/text'
import { guessBriefing, modelCallsIn, startOf } from './request'

const NO_BRIEFING =
  "The original run did not record the task's note and memories, so the model did not get them."
const NO_PREVIOUS = 'The result before the original run is no longer kept.'
const NO_HISTORY = 'Messages that came before the original run have been deleted from its session.'

/** The fields that differ from the original run's plan. */
export type ReplayChanges = Partial<Plan>

/** All that `draft`, an edit of the task `saved`, would change. */
export async function changesOfDraft(
  store: Store,
  saved: Task,
  draft: TaskDraft,
): Promise<ReplayChanges> {
  if (draft.command !== undefined) throw new InputError('A command has no model to ask again.')
  const { id, anchorAt, createdAt, updatedAt } = saved
  const task = { ...draft, id, anchorAt, createdAt, updatedAt }
  const harness = (await read(store, 'harnesses', task.harnessId ?? '')) ?? null
  const { watch, ...plan } = planOf(task, harness)
  return { ...plan, version: sameContent(task, saved) ? (saved.version ?? 1) : undefined }
}

function planFor({ run, steps }: RunView, changes: ReplayChanges): Plan {
  const problem = whyNoReplay(run, steps)
  if (problem || !run.plan) throw new InputError(problem ?? '')
  const plan = { ...run.plan, ...changes }
  if (!plan.prompt.trim() && run.plan.prompt.trim() && !plan.harness)
    throw new InputError('The prompt is empty.', 'prompt')
  const [tooLong] = inputProblems(plan.prompt, plan)
  if (tooLong) throw tooLong
  const isEdited = !('version' in changes) && !sameValue(plan, run.plan)
  return isEdited ? { ...plan, version: undefined } : plan
}

/** Queues the replay, which any runner then executes. */
export async function queueReplay(
  { store, clock }: AppContext,
  original: RunView,
  changes: ReplayChanges,
): Promise<Run> {
  const plan = planFor(original, changes)
  const { run: source, steps } = original
  const setups = modelCallsIn(steps).flatMap(({ setup }) => setup ?? [])
  const briefing = setups[0]?.briefing ?? (await guessBriefing(store, source, steps))
  const sessionId = source.replay ? source.replay.sessionId : source.sessionId
  const replay = {
    ...{ of: source.id, at: startOf(source, steps), sessionId, briefing },
    showsCards: setups[0]
      ? setups.some(({ system }) => system.includes(CARD_GUIDE))
      : isRunInApp(source),
    edit: accessFieldsIn(changes, source),
  }
  const isGuessed = !setups[0] && !source.replay && source.taskId !== null
  const notes = [
    isGuessed && NO_BRIEFING,
    isGuessed && source.previousRunId !== null && briefing.previous === undefined && NO_PREVIOUS,
    ...unusedChanges(source, plan),
    (await lacksHistory(store, sessionId, plan)) && NO_HISTORY,
  ].filter((note) => note !== false)

  return transact(store, async (tx) => {
    const now = clock.now()
    const { taskId, title, input, event } = source
    const run = newRun(
      {
        ...{ id: newId(), taskId, title, input, event, plan, replay, notes, rehearsal: true },
        trigger: source.trigger === 'chat' ? 'chat' : 'manual',
        previousRunId: source.id,
      },
      now,
    )
    const payload = event && (await tx.get('events', source.id))
    if (payload) tx.put('events', { ...payload, id: run.id })
    const check = steps.find((step) => step.type === 'watch')
    const copied = { runId: run.id, startedAt: now, tookMs: 0 }
    if (check) tx.put('steps', { ...check, ...copied, id: `${run.id}/${check.key}` })
    await putRun(tx, run, now)
    return run
  })
}

/** The original's plan may have come from a file, so only what the user gave now counts. */
function accessFieldsIn(
  { prompt, tools, folders, harness }: ReplayChanges,
  { plan }: Run,
): NonNullable<Run['replay']>['edit'] {
  if (harness !== undefined) return { prompt, tools, folders, harnessId: harness?.id ?? null }
  return prompt === undefined || prompt === plan?.prompt ? {} : { prompt }
}

function unusedChanges({ plan: before, event }: Run, { harness, prompt, model }: Plan): string[] {
  const steps = harness?.steps ?? []
  const takesInput = steps.flatMap(templatesOf).flatMap(variablesIn).includes('input')
  const isPromptUnused =
    harness && prompt !== before?.prompt && (!takesInput || event?.source === 'manual')
  const keepModel = steps.filter((step) => step.kind === 'agent' && step.model)
  return [
    isPromptUnused &&
      'The new prompt was not used, as the harness did not take its input from the prompt. To try other steps, edit the harness and compare.',
    keepModel.length > 0 &&
      !sameValue(model, before?.model) &&
      `These steps kept the model that they name: ${quoteNames(keepModel)}.`,
  ].filter((note) => typeof note === 'string')
}

async function lacksHistory(store: Store, sessionId: string | null, plan: Plan): Promise<boolean> {
  if (sessionId === null || plan.historyBefore === 0) return false
  const from = Math.max(0, plan.historyBefore - 2)
  const last = await list(
    store,
    queries.messagesOf(sessionId, { from, to: plan.historyBefore - 1 }),
  )
  return last.length < plan.historyBefore - from
}

/** What replaying these runs would use, if the model makes as many calls as it did then. */
export async function estimateReplays(
  deps: RuntimeDeps,
  originals: RunView[],
  changes: ReplayChanges,
): Promise<Usage> {
  const pricesOf = createPriceList(deps)
  const lengthOf = (plan: Plan | null): number =>
    estimateTokens(`${plan?.prompt}${plan?.instructions ?? ''}`)
  let total = NO_USAGE
  for (const original of originals) {
    const plan = planFor(original, changes)
    const calls = modelCallsIn(original.steps)
    if (calls.length === 0) total = addUsage(total, await estimatedUsage(deps, plan, plan.harness))
    const added = lengthOf(plan) - lengthOf(original.run.plan)
    for (const { scope, reply } of calls) {
      const step = plan.harness?.steps.find(({ name }) => name === stepOf(scope))
      const prices = await pricesOf((step?.kind === 'agent' && step.model) || plan.model)
      const { inputTokens, outputTokens } = reply.usage
      const usage = { inputTokens: Math.max(1, inputTokens + added), outputTokens }
      total = addUsage(total, prices ? { ...usage, costUsd: costOf(usage, prices) } : usage)
    }
  }
  return total
}

function createPriceList({
  models,
}: RuntimeDeps): (model: ModelRef | null) => Promise<Prices | undefined> {
  const known = new Map<string, Prices | undefined>()
  return async (model) => {
    const key = JSON.stringify(model)
    if (!known.has(key)) {
      const request = { model, turns: [], tools: [], forbidTools: false }
      const quote = await models.quote(request).catch(asModelError)
      known.set(key, quote instanceof ModelError ? undefined : quote.prices)
    }
    return known.get(key)
  }
}

export function describeEstimate(usage: Usage, count = 1): string {
  const what = count === 1 ? 'The replay uses' : `The ${plural(count, 'replay')} use`
  const cost =
    usage.costUsd === undefined
      ? ', at a price that Zod does not know'
      : ` and ${formatMoney(usage.costUsd)}`
  return `${what} about ${formatTokens(tokensOf(usage))} tokens${cost}. That counts toward the budgets.`
}
