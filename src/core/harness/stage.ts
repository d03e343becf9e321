import { runAgentChat } from '../agent/loop'
import { systemTurn } from '../agent/opening'
import { runCalls } from '../agent/tool-round'
import { offerFor, openToolbox } from '../agent/toolbox'
import { ModelError } from '../ports/models'
import type { Attachment, HarnessStep, ToolResult } from '../records'
import { Parked, RunFailure, type RunEnv } from '../runs/env'
import { causeIn } from '../text'
import { mapStrings } from './template'

export interface StageInput {
  fill(template: string): string
  attachments: Attachment[]
  /** Only the step that gives the answer may find that there is nothing to report. */
  isLast: boolean
}

type Of<Kind> = Extract<HarnessStep, { kind: Kind }>

/** Does one harness step, and gives its output. */
export function performStage(
  env: RunEnv,
  step: HarnessStep,
  input: StageInput,
): Promise<string> | string {
  if (step.kind === 'agent') return agentStage(env, step, input)
  if (step.kind === 'tool') return toolStage(env, step, input)
  return approvalStage(env, step, input)
}

async function agentStage(
  env: RunEnv,
  step: Of<'agent'>,
  { fill, attachments, isLast }: StageInput,
): Promise<string> {
  const { plan } = env
  const tools = step.tools?.filter((label) => plan.tools?.includes(label) ?? true) ?? plan.tools
  const offer = offerFor(env.run, { tools, onlyIfNews: plan.onlyIfNews && isLast })
  const { text } = await runAgentChat(env, {
    scope: step.name,
    turns: [
      systemTurn(env.settings, offer.unwatched, fill(step.instructions ?? '')),
      { role: 'user', text: fill(step.prompt), attachments },
    ],
    model: step.model ?? plan.model,
    toolbox: await openToolbox(env, step.name, offer),
  })
  return text
}

async function toolStage(
  env: RunEnv,
  { name, tool, ...step }: Of<'tool'>,
  { fill }: StageInput,
): Promise<string> {
  if (env.plan.tools?.includes(tool) === false)
    throw new RunFailure(`The task's tool list leaves out ${tool}.`)
  const toolbox = await openToolbox(env, name, { only: [tool], unwatched: null })
  const key = `${name}/0/0`
  // `{{now}}` moves on, and what runs must be what the user approved.
  const saved = env.journal.get(key)
  const call =
    saved?.type === 'tool'
      ? saved.call
      : { id: key, name: tool, arguments: mapStrings(step.arguments, fill) }
  // No model is there to read an error and try again. A step that may fail does not wait long.
  function check({ fault, text }: ToolResult): void {
    if (fault) throw new ModelError(step.onError === 'continue' ? 'busy' : fault, causeIn(text))
  }
  const place = { key, scope: name, round: 0 }
  const [outcome] = await runCalls(env, toolbox, [{ call, place, check }])
  const { status, text = '' } = outcome?.result ?? {}
  if (status === 'rejected') throw new RunFailure(`You rejected ${tool}.`)
  if (status === 'error') throw new RunFailure(causeIn(text))
  return text
}

function approvalStage(
  env: RunEnv,
  { name, prompt }: Of<'approval'>,
  { fill }: StageInput,
): string {
  if (env.run.rehearsal) return 'A real run would wait for you here.'
  const stage = env.journal.get(name)
  if (stage?.type === 'stage' && stage.state === 'decided') return 'Approved.'
  throw new Parked({
    asks: [{ stepKey: name, kind: 'step', name, arguments: {}, text: fill(prompt), grant: null }],
  })
}
