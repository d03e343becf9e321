// The four kinds of harness step. Each does its work once, for the step or for one of its items.
import { prettyJson } from '../harness/data'
import { isForEach, type WorkStep } from '../harness/items'
import { outputInstruction, readOutput } from '../harness/output'
import { fill, fillArguments, type Inserted } from '../harness/template'
import { ModelError } from '../llm/port'
import { Parked, RunFailure, type RunContext } from '../runs/context'
import { isStandIn } from '../runs/recording'
import type { Attachment, Briefing, HarnessStep, ToolResult } from '../schema'
import { causeIn } from '../util/text'
import { runAgentChat, type AgentChat } from './loop'
import { systemPrompt } from './prompt'
import { runCalls } from './tool-step'
import { offerFor, openToolbox } from './toolbox'
import { runUserCommand } from './user-command'

export interface StageInput {
  /** The step's name, or an item's scope. */
  scope: string
  lookUp(variable: string): Inserted
  attachments: Attachment[]
  briefing: Briefing
  /** Only the last step may end the run as quiet. */
  isLast: boolean
  /** For a command: its item, `{{previous}}`, or the run's input if it follows no step. */
  stdin(): string
}

type Of<Kind> = Extract<HarnessStep, { kind: Kind }>

/** Returns the output, which is JSON if the step has a schema for it. */
export async function performStage(
  ctx: RunContext,
  step: HarnessStep,
  input: StageInput,
): Promise<string> {
  if (step.kind === 'agent') return agentStage(ctx, step, input)
  if (step.kind === 'approval') return approvalStage(ctx, step, input)
  const text = await (step.kind === 'tool'
    ? toolStage(ctx, step, input)
    : runUserCommand(ctx, input.scope, step.command, input.stdin()))
  return checked(ctx, step, input.scope, text)
}

const fillText = (template: string, { lookUp }: StageInput): string =>
  fill(template, (variable) => lookUp(variable).text)

async function agentStage(ctx: RunContext, step: Of<'agent'>, input: StageInput): Promise<string> {
  const { text, quiet } = await runAgentChat(ctx, await stageChat(ctx, step, input))
  // An item with no news stays out of the report on the others.
  return quiet && isForEach(step) ? '' : text
}

export async function stageChat(
  ctx: RunContext,
  step: Of<'agent'>,
  input: StageInput,
): Promise<AgentChat> {
  const { plan } = ctx
  const { scope, attachments, briefing, isLast } = input
  const { output } = step
  const tools = step.tools?.filter((label) => plan.tools?.includes(label) ?? true) ?? plan.tools
  const offer = offerFor(ctx.run, { tools, onlyIfNews: plan.onlyIfNews && isLast })
  const rounds = step.rounds ?? plan.rounds ?? ctx.settings.rounds
  const toolbox = await openToolbox(ctx, scope, offer, rounds)
  const instructions = [
    fillText(step.instructions ?? '', input),
    output && outputInstruction(output),
  ]
    .filter(Boolean)
    .join('\n\n')
  const isFinal = isLast && !output && !isForEach(step)
  return {
    system: systemPrompt(ctx, { offer, toolbox, rounds, instructions, isFinal }),
    turns: [{ role: 'user', text: fillText(step.prompt, input), attachments }],
    model: step.model ?? plan.model,
    ...{ scope, briefing, toolbox, rounds, output },
  }
}

async function toolStage(
  ctx: RunContext,
  { tool, ...step }: Of<'tool'>,
  { scope, lookUp }: StageInput,
): Promise<string> {
  if (ctx.plan.tools?.includes(tool) === false)
    throw new RunFailure(`The task's tool list leaves out ${tool}.`)
  const toolbox = await openToolbox(ctx, scope, { only: [tool], unattended: null })
  const key = `${scope}/0/0`
  // Reuse the saved call: `{{now}}` changes, and what runs must be what the user approved.
  const saved = ctx.journal.get(key)
  const call =
    saved?.type === 'tool'
      ? saved.call
      : {
          id: key,
          name: tool,
          ...fillArguments(step.arguments, toolbox.find(tool)?.parameters, lookUp),
        }
  // No model will see this error and try again, so retry transient faults here. If the step may
  // fail, do not wait for the network.
  function check({ fault, text }: ToolResult): void {
    if (fault) throw new ModelError(step.onError === 'continue' ? 'busy' : fault, causeIn(text))
  }
  const position = { key, scope, round: 0 }
  const [outcome] = await runCalls(ctx, toolbox, [{ call, position, check }])
  const { status, text = '' } = outcome?.result ?? {}
  if (status === 'rejected') throw new RunFailure(`You rejected ${tool}.`)
  if (status === 'error') throw new RunFailure(causeIn(text))
  return text
}

/** A tool or a command cannot be asked again, so its output fits or the step fails. */
function checked(
  { journal }: RunContext,
  { output }: WorkStep,
  scope: string,
  text: string,
): string {
  const call = journal.get(`${scope}/0/0`)
  const isSimulated = call && 'result' in call && isStandIn(call.result)
  if (!output || isSimulated) return text
  const read = readOutput(text, output)
  if (read.misfit === undefined) return prettyJson(read.value)
  throw new RunFailure(`Its output does not fit the schema. ${read.misfit}`)
}

function approvalStage(
  ctx: RunContext,
  { name, prompt }: Of<'approval'>,
  input: StageInput,
): string {
  const text = fillText(prompt, input)
  if (ctx.run.rehearsal) return 'A real run would wait for you here.'
  const stage = ctx.journal.get(name)
  if (stage?.type === 'stage' && stage.state === 'decided') return 'Approved.'
  throw new Parked({
    asks: [{ stepKey: name, kind: 'step', name, arguments: {}, text, grant: null }],
  })
}
