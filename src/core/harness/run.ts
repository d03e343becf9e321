import type { Answer } from '../agent/loop'
import { formatInZone } from '../format'
import type { Attachment, Condition, Harness, HarnessStep, StageStep } from '../records'
import { Parked, RunFailure, type RunEnv } from '../runs/env'
import { END_RUN, finishedCalls } from '../runs/report'
import { needsOf } from './check'
import { performStage } from './stage'
import { fill, templatesOf, variablesIn } from './template'

interface HarnessInput {
  /** Goes with `{{input}}`: the message's files, a watch's change, the result of the task before. */
  material: Attachment[]
  /** Goes to every agent step. */
  context: Attachment[]
  lastRun: string
}

type Ended = Extract<StageStep, { output: string }>

/** Runs each step once all that it needs have ended, so independent ones run side by side. */
export async function runHarness(
  env: RunEnv,
  { steps }: Harness,
  input: HarnessInput,
): Promise<Answer> {
  const { journal, clock, plan } = env
  const needs = new Map(steps.map((step, index) => [step.name, needsOf(steps, index)]))
  const last = steps.findLast(({ kind }) => kind !== 'approval')
  const interruptions: unknown[] = []
  const started = new Map<string, Promise<void>>()

  function ended(name: string): Ended | undefined {
    const stage = journal.get(name)
    return stage?.type === 'stage' && 'output' in stage ? stage : undefined
  }

  function outputOf(name: string): string {
    const stage = ended(name)
    if (stage?.state === 'failed') return `Error: ${stage.output}`
    return stage?.state === 'done' ? stage.output : ''
  }

  /** An approval or a skipped step hands on what it was given. */
  function previousOf(name: string): string[] {
    const handsOn = (need: string): boolean =>
      ended(need)?.state === 'skipped' ||
      steps.some((step) => step.name === need && step.kind === 'approval')
    const sources = new Set(needs.get(name))
    for (const source of sources)
      if (handsOn(source)) needs.get(source)?.forEach((need) => sources.add(need))
    return [...sources].filter((source) => !handsOn(source)).map(outputOf)
  }

  function valueOf(step: HarnessStep, variable: string): string {
    if (variable === 'input') return plan.prompt
    if (variable === 'previous') return previousOf(step.name).join('\n\n')
    if (variable === 'now') return `${formatInZone(clock.now(), plan.timeZone)} (${plan.timeZone})`
    if (variable === 'lastRun') return input.lastRun
    return outputOf(variable.slice('steps.'.length))
  }

  async function runStep(step: HarnessStep): Promise<void> {
    const { name, when } = step
    const earlier = journal.get(name)
    const startedAt = earlier?.startedAt ?? clock.now()
    const place = { key: name, scope: name, round: 0, type: 'stage', startedAt } as const
    const end = (state: Ended['state'], output: string): Promise<void> =>
      journal.save({ ...place, state, output, tookMs: Math.max(0, clock.now() - startedAt) })

    if (when && !holds(when, outputOf(when.step)))
      return end('skipped', `The condition on "${when.step}" was not met.`)
    if (!earlier) await journal.save({ ...place, state: 'started' })
    const takesInput =
      needs.get(name)?.length === 0 || templatesOf(step).flatMap(variablesIn).includes('input')
    try {
      const output = await performStage(env, step, {
        fill: (template) => fill(template, (variable) => valueOf(step, variable)),
        attachments: [...(takesInput ? input.material : []), ...input.context],
        isLast: step === last,
      })
      await end('done', output)
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error
      // No later step could run on a spent budget, so that stops the run whatever the step says.
      if (error.details.fix === 'budget') throw error
      await end('failed', error.message)
      if (step.onError !== 'continue') throw stepFailure(name, error.message, error.details)
    }
  }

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

  // A crash can come between a step's failure and the run's.
  const failed = steps.find(
    ({ name, onError }) => ended(name)?.state === 'failed' && onError !== 'continue',
  )
  if (failed) throw stepFailure(failed.name, ended(failed.name)?.output ?? '')
  await Promise.all(steps.map(start))
  if (interruptions.length > 0) throw gravest(interruptions)

  const final = steps.findLast(
    ({ name, kind }) => kind !== 'approval' && ended(name)?.state === 'done',
  )
  const quiet = finishedCalls(journal.steps()).some(
    ({ call, result }) =>
      call.name === END_RUN && call.arguments.outcome === 'quiet' && result.status === 'ok',
  )
  return { text: final ? outputOf(final.name) : '', quiet }
}

function holds({ test, text }: Condition, output: string): boolean {
  const [found, wanted] = [output.trim().toLowerCase(), text.trim().toLowerCase()]
  return test === 'equals' ? found === wanted : found.includes(wanted) === (test === 'contains')
}

function stepFailure(
  name: string,
  message: string,
  details: RunFailure['details'] = {},
): RunFailure {
  return new RunFailure(`Step "${name}" failed: ${message}`, { ...details, partialText: undefined })
}

/** A failure comes before waiting, and the questions of steps side by side are one request. */
function gravest(interruptions: unknown[]): unknown {
  const parked = interruptions.filter((error) => error instanceof Parked)
  const others = interruptions.filter((error) => !(error instanceof Parked))
  if (others.length > 0) return others.find((error) => !(error instanceof RunFailure)) ?? others[0]
  const asks = parked.flatMap(({ until }) => ('asks' in until ? until.asks : []))
  return asks.length > 0 ? new Parked({ asks }) : parked[0]
}
