import { needsOf } from '../harness/check'
import { comparesNumbers, describeCondition, holds, subjectOf } from '../harness/condition'
import { labelOf, parseWhole, prettyJson, quoteValue } from '../harness/data'
import { isForEach, itemScope, stepOf, type ForEachStep } from '../harness/items'
import { variablesIn, workTemplatesOf } from '../harness/template'
import { mostSerious, RunFailure, type RunContext } from '../runs/context'
import { END_RUN, finishedCalls } from '../runs/report'
import type {
  Attachment,
  Briefing,
  Condition,
  Harness,
  HarnessStep,
  RunEvent,
  StageStep,
} from '../schema'
import { InputError } from '../util/errors'
import { plural } from '../util/format'
import { oneLine } from '../util/text'
import { briefingFiles } from './briefing'
import { withLineEnd } from './event-input'
import { checkItemCount, runItems } from './for-each'
import { performStage, stageChat, type StageInput } from './harness-steps'
import { createValues, endedIn, UNKNOWN, type Ended, type Values } from './harness-values'
import type { AgentChat, Answer } from './loop'

export interface HarnessInput {
  /** Goes with `{{input}}`: the message's files, a watch's change, the result of the task before. */
  material: Attachment[]
  /** Goes to every agent step. */
  briefing: Briefing
  /** `{{input}}`: what the user typed for this run, or else the prompt. */
  prompt: string
  event?: RunEvent
  /** For a command that follows no step. If it is empty, the command gets the prompt. */
  stdin: string
}

type Details = Pick<StageStep, 'item' | 'itemCount'>

/** A step's or an item's row in the journal. */
interface Stage {
  begin(details?: Details): Promise<void>
  end(state: Ended['state'], output: string): Promise<void>
}

/** Runs each step once all that it needs have ended, so independent ones run in parallel. */
export async function runHarness(
  ctx: RunContext,
  { steps }: Harness,
  input: HarnessInput,
): Promise<Answer> {
  const { journal } = ctx
  const needs = new Map(steps.map((step, index) => [step.name, needsOf(steps, index)]))
  const last = lastWorkOf(steps)
  const values = createValues(ctx, steps, input)
  const interruptions: unknown[] = []
  const started = new Map<string, Promise<void>>()
  const ended = (scope: string): Ended | undefined => endedIn(journal, scope)

  const stageInput = createStageInputs(steps, values, input)

  /** Why the step is skipped, if it is. */
  function unmet(step: HarnessStep, when: Condition): string | undefined {
    const readsData = !!when.field || comparesNumbers(when)
    if (readsData && values.lacksData(step, when.step)) return undefined
    if (comparesNumbers(when) && ended(when.step)?.state === 'skipped')
      return `The condition on "${when.step}" was not met, as that step was skipped.`
    const { text, value } = values.bare(step, `steps.${subjectOf(when)}`)
    if (holds(when, typeof value === 'number' ? value : text)) return undefined
    const found = `It runs if ${describeCondition(when)}, and that is ${quoteValue(value)}.`
    return `The condition on "${when.step}" was not met.${readsData ? ` ${found}` : ''}`
  }

  async function runForEach(step: ForEachStep, stage: Stage): Promise<string> {
    const items = values.itemsFor(step)
    checkItemCount(step, items.length)
    await stage.begin({ itemCount: items.length })
    await runItems(ctx, step, items.length, (index) => {
      const [scope, item] = [itemScope(step.name, index), items[index]]
      return inStage(ctx, step, scope, async ({ begin, end }) => {
        await begin({ item: item === UNKNOWN ? 'A stand-in' : labelOf(item) })
        await end('done', await performStage(ctx, step, stageInput(step, scope, item)))
      })
    })
    const joined = values.joinItems(step, items.length, true)
    return step.output ? prettyJson(parseWhole(joined)) : joined
  }

  const runStep = (step: HarnessStep): Promise<void> =>
    inStage(ctx, step, step.name, async (stage) => {
      const reason = step.when && unmet(step, step.when)
      if (reason) return stage.end('skipped', reason)
      if (isForEach(step)) return stage.end('done', await runForEach(step, stage))
      await stage.begin()
      return stage.end('done', await performStage(ctx, step, stageInput(step, step.name)))
    }).catch((error: unknown) => {
      const isOwn = error instanceof RunFailure && error.details.fix !== 'budget'
      throw isOwn ? stepFailure(step.name, error.message, error.details) : error
    })

  async function afterNeeds(step: HarnessStep): Promise<void> {
    const needed = steps.filter(({ name }) => needs.get(step.name)?.includes(name))
    await Promise.all(needed.map(start))
    if (ended(step.name) || interruptions.length > 0) return
    await runStep(step).catch((error: unknown) => interruptions.push(error))
  }

  function start(step: HarnessStep): Promise<void> {
    const running = started.get(step.name) ?? afterNeeds(step)
    started.set(step.name, running)
    return running
  }

  // After a crash, a step may be journaled as failed while the run is not.
  const failed = steps.find(
    ({ name, onError }) => ended(name)?.state === 'failed' && onError !== 'continue',
  )
  if (failed) throw stepFailure(failed.name, ended(failed.name)?.output ?? '')
  await Promise.all(steps.map(start))
  if (interruptions.length > 0) throw mostSerious(interruptions)

  for (const note of steps.flatMap((step) => notesOnItems(ctx, step))) ctx.notes.add(note)
  const final = steps.findLast(
    ({ name, kind }) => kind !== 'approval' && ended(name)?.state === 'done',
  )
  const text = (final && ended(final.name)?.output) ?? ''
  return { text, quiet: !!last && isQuiet(ctx, last) }
}

function createStageInputs(
  steps: HarnessStep[],
  values: Values,
  { material, briefing, prompt, stdin }: HarnessInput,
): (step: HarnessStep, scope: string, item?: unknown) => StageInput {
  const context = briefingFiles(briefing)
  return (step, scope, item) => {
    const isFirst = needsOf(steps, steps.indexOf(step)).length === 0
    const takesInput = workTemplatesOf(step).flatMap(variablesIn).includes('input')
    const lookUp: StageInput['lookUp'] = (variable) => values.lookUp(step, variable, item)
    return {
      ...{ scope, lookUp, briefing, isLast: step === lastWorkOf(steps) },
      attachments: [...(isFirst || takesInput ? material : []), ...context],
      stdin() {
        if (isForEach(step)) return withLineEnd(lookUp('item').text)
        if (isFirst) return stdin || withLineEnd(prompt)
        return withLineEnd(values.bare(step, 'previous').text)
      },
    }
  }
}

const lastWorkOf = (steps: HarnessStep[]): HarnessStep | undefined =>
  steps.findLast(({ kind }) => kind !== 'approval')

/** The conversation of an agent step, or of one of its items, once all that it needs have ended. */
export function harnessChat(
  ctx: RunContext,
  { steps }: Harness,
  input: HarnessInput,
  scope: string,
): Promise<AgentChat> {
  const step = steps.find(({ name }) => name === stepOf(scope))
  if (step?.kind !== 'agent') throw new InputError(`The harness has no agent step "${scope}".`)
  const values = createValues(ctx, steps, input)
  const items = isForEach(step) ? values.itemsFor(step) : []
  const item = items.find((_, index) => itemScope(step.name, index) === scope)
  return stageChat(ctx, step, createStageInputs(steps, values, input)(step, scope, item))
}

/** Journals a failure of `work`, and throws it unless the step may fail. */
async function inStage(
  { journal, clock }: RunContext,
  { onError }: HarnessStep,
  scope: string,
  work: (stage: Stage) => Promise<void>,
): Promise<void> {
  const earlier = journal.get(scope)
  const startedAt = earlier?.startedAt ?? clock.now()
  let row = { key: scope, scope, round: 0, type: 'stage' as const, startedAt }
  const stage: Stage = {
    async begin(details) {
      row = { ...row, ...details }
      if (!earlier) await journal.save({ ...row, state: 'started' })
    },
    end: (state, output) =>
      journal.save({ ...row, state, output, tookMs: Math.max(0, clock.now() - startedAt) }),
  }
  try {
    await work(stage)
  } catch (thrown) {
    // A missing field, or a value that is no number.
    const error = thrown instanceof InputError ? new RunFailure(thrown.message) : thrown
    // No later step could run on a spent budget, so that stops the run whatever the step says.
    if (!(error instanceof RunFailure) || error.details.fix === 'budget') throw error
    await stage.end('failed', error.message)
    if (onError !== 'continue') throw error
  }
}

function stepFailure(
  name: string,
  message: string,
  details: RunFailure['details'] = {},
): RunFailure {
  return new RunFailure(`Step "${name}" failed: ${message}`, { ...details, partialText: undefined })
}

/** The scopes of a step's items, or its own if it has none to go through. */
function scopesOf({ journal }: RunContext, { name }: HarnessStep): string[] {
  const count = endedIn(journal, name)?.itemCount
  return count === undefined ? [name] : Array.from({ length: count }, (_, n) => itemScope(name, n))
}

/** A for-each has nothing to report only if none of its items has. */
function isQuiet(ctx: RunContext, last: HarnessStep): boolean {
  const quiet = finishedCalls(ctx.journal.steps()).flatMap(({ call, result, scope }) =>
    call.name === END_RUN && call.arguments.outcome === 'quiet' && result.status === 'ok'
      ? scope
      : [],
  )
  return ctx.plan.onlyIfNews && scopesOf(ctx, last).every((scope) => quiet.includes(scope))
}

function notesOnItems(ctx: RunContext, step: HarnessStep): string[] {
  if (endedIn(ctx.journal, step.name)?.itemCount === undefined) return []
  const items = scopesOf(ctx, step).map((scope) => endedIn(ctx.journal, scope))
  const failed = items.filter((item) => item?.state === 'failed')
  const [first] = failed
  if (items.length === 0) return [`The list of "${step.name}" was empty.`]
  if (!first) return []
  return [
    `${failed.length} of ${plural(items.length, 'item')} of "${step.name}" failed. The first was "${first.item}": ${oneLine(first.output, 300)}`,
  ]
}
