import { needsOf } from '../harness/check'
import { fill, mapStrings, templatesOf, variablesIn } from '../harness/template'
import { ModelError } from '../llm/port'
import { mostSerious, Parked, RunFailure, type RunContext } from '../runs/context'
import { END_RUN, finishedCalls } from '../runs/report'
import type {
  Attachment,
  Condition,
  Harness,
  HarnessStep,
  RunEvent,
  StageStep,
  ToolResult,
} from '../schema'
import { formatInZone } from '../util/format'
import { causeIn } from '../util/text'
import { runAgentChat, type Answer } from './loop'
import { systemTurn } from './prompt'
import { runCalls } from './tool-step'
import { offerFor, openToolbox } from './toolbox'
import { runUserCommand } from './user-command'

interface HarnessInput {
  /** Goes with `{{input}}`: the message's files, a watch's change, the result of the task before. */
  material: Attachment[]
  /** Goes to every agent step. */
  context: Attachment[]
  lastRun: string
  /** `{{input}}`: what the user typed for this run, or else the prompt. */
  prompt: string
  event?: RunEvent
  /** For a command that follows no step. */
  stdin: string
}

type Ended = Extract<StageStep, { output: string }>

/** Runs each step once all that it needs have ended, so independent ones run in parallel. */
export async function runHarness(
  ctx: RunContext,
  { steps }: Harness,
  input: HarnessInput,
): Promise<Answer> {
  const { journal, clock, plan } = ctx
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

  /** An approval or a skipped step passes its input through. */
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
    if (variable === 'input') return input.prompt
    if (variable === 'previous') return previousOf(step.name).join('\n\n')
    if (variable === 'now') return `${formatInZone(clock.now(), plan.timeZone)} (${plan.timeZone})`
    if (variable === 'lastRun') return input.lastRun
    return outputOf(variable.slice('steps.'.length))
  }

  async function runStep(step: HarnessStep): Promise<void> {
    const { name, when } = step
    const earlier = journal.get(name)
    const startedAt = earlier?.startedAt ?? clock.now()
    const position = { key: name, scope: name, round: 0, type: 'stage', startedAt } as const
    const end = (state: Ended['state'], output: string): Promise<void> =>
      journal.save({ ...position, state, output, tookMs: Math.max(0, clock.now() - startedAt) })

    if (when && !holds(when, outputOf(when.step)))
      return end('skipped', `The condition on "${when.step}" was not met.`)
    if (!earlier) await journal.save({ ...position, state: 'started' })
    const takesInput =
      needs.get(name)?.length === 0 || templatesOf(step).flatMap(variablesIn).includes('input')
    try {
      const output = await performStage(ctx, step, {
        fill: (template) => fill(template, (variable) => valueOf(step, variable)),
        attachments: [...(takesInput ? input.material : []), ...input.context],
        isLast: step === last,
        stdin: () => (needs.get(name)?.length === 0 ? input.stdin : valueOf(step, 'previous')),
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

  // After a crash, a step may be journaled as failed while the run is not.
  const failed = steps.find(
    ({ name, onError }) => ended(name)?.state === 'failed' && onError !== 'continue',
  )
  if (failed) throw stepFailure(failed.name, ended(failed.name)?.output ?? '')
  await Promise.all(steps.map(start))
  if (interruptions.length > 0) throw mostSerious(interruptions)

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

export interface StageInput {
  fill(template: string): string
  attachments: Attachment[]
  /** Only the last step may end the run as quiet. */
  isLast: boolean
  /** For a command: `{{previous}}`, or the run's input if it follows no step. */
  stdin(): string
}

type Of<Kind> = Extract<HarnessStep, { kind: Kind }>

/** Does one harness step, and returns its output. */
function performStage(
  ctx: RunContext,
  step: HarnessStep,
  input: StageInput,
): Promise<string> | string {
  if (step.kind === 'agent') return agentStage(ctx, step, input)
  if (step.kind === 'tool') return toolStage(ctx, step, input)
  if (step.kind === 'command') return runUserCommand(ctx, step.name, step.command, input.stdin())
  return approvalStage(ctx, step, input)
}

async function agentStage(
  ctx: RunContext,
  step: Of<'agent'>,
  { fill, attachments, isLast }: StageInput,
): Promise<string> {
  const { plan } = ctx
  const tools = step.tools?.filter((label) => plan.tools?.includes(label) ?? true) ?? plan.tools
  const offer = offerFor(ctx.run, { tools, onlyIfNews: plan.onlyIfNews && isLast })
  const rounds = step.rounds ?? plan.rounds ?? ctx.settings.rounds
  const toolbox = await openToolbox(ctx, step.name, offer, rounds)
  const instructions = fill(step.instructions ?? '')
  const { text } = await runAgentChat(ctx, {
    scope: step.name,
    turns: [
      systemTurn(ctx, { offer, toolbox, rounds, instructions, isFinal: isLast }),
      { role: 'user', text: fill(step.prompt), attachments },
    ],
    model: step.model ?? plan.model,
    toolbox,
    rounds,
  })
  return text
}

async function toolStage(
  ctx: RunContext,
  { name, tool, ...step }: Of<'tool'>,
  { fill }: StageInput,
): Promise<string> {
  if (ctx.plan.tools?.includes(tool) === false)
    throw new RunFailure(`The task's tool list leaves out ${tool}.`)
  const toolbox = await openToolbox(ctx, name, { only: [tool], unattended: null })
  const key = `${name}/0/0`
  // Reuse the saved call: `{{now}}` changes, and what runs must be what the user approved.
  const saved = ctx.journal.get(key)
  const call =
    saved?.type === 'tool'
      ? saved.call
      : { id: key, name: tool, arguments: mapStrings(step.arguments, fill) }
  // No model will see this error and try again, so retry transient faults here. If the step may
  // fail, do not wait for the network.
  function check({ fault, text }: ToolResult): void {
    if (fault) throw new ModelError(step.onError === 'continue' ? 'busy' : fault, causeIn(text))
  }
  const position = { key, scope: name, round: 0 }
  const [outcome] = await runCalls(ctx, toolbox, [{ call, position, check }])
  const { status, text = '' } = outcome?.result ?? {}
  if (status === 'rejected') throw new RunFailure(`You rejected ${tool}.`)
  if (status === 'error') throw new RunFailure(causeIn(text))
  return text
}

function approvalStage(
  ctx: RunContext,
  { name, prompt }: Of<'approval'>,
  { fill }: StageInput,
): string {
  if (ctx.run.rehearsal) return 'A real run would wait for you here.'
  const stage = ctx.journal.get(name)
  if (stage?.type === 'stage' && stage.state === 'decided') return 'Approved.'
  throw new Parked({
    asks: [{ stepKey: name, kind: 'step', name, arguments: {}, text: fill(prompt), grant: null }],
  })
}
