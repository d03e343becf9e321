import type { HostTool } from '../api/types'
import { USER_COMMAND } from '../policy/commands'
import { RunFailure, type RunContext } from '../runs/context'
import { isStandIn } from '../runs/recording'
import { causeIn, oneLine } from '../util/text'
import { eventVariables, readEvent } from './event-input'
import type { Answer } from './loop'
import { runCalls } from './tool-step'

const TOOL: HostTool = {
  name: USER_COMMAND,
  label: USER_COMMAND,
  description: '',
  parameters: {},
  effect: 'act',
  reviewed: true,
}

/** A task's whole work, with no model. */
export async function commandTask(
  ctx: RunContext,
  command: string,
  input: string,
): Promise<Answer> {
  const text = await runUserCommand(ctx, 'main', command, input)
  return { text, quiet: ctx.plan.onlyIfNews && text === '' }
}

/** Runs a command that the user wrote, as an action in the journal. Returns its standard output. */
export async function runUserCommand(
  ctx: RunContext,
  scope: string,
  command: string,
  input: string,
): Promise<string> {
  const key = `${scope}/0/0`
  const stdin = input && { input }
  const event = await readEvent(ctx)
  const env = event && { env: eventVariables(event) }
  const call = { id: key, name: USER_COMMAND, arguments: { command, ...stdin, ...env } }
  const [outcome] = await runCalls(ctx, { find: () => TOOL, problems: [] }, [
    { call, position: { key, scope, round: 0 } },
  ])
  const { status, text = '' } = outcome?.result ?? {}
  if (status === 'rejected') throw new RunFailure('You rejected the command.')
  if (outcome && isStandIn(outcome.result))
    return 'This is a rehearsal, so the command was not run.'
  if (status === 'ok' || status === 'simulated') return text

  const [ending = '', ...output] = causeIn(text).split('\n')
  const lastLine = oneLine(output.at(-1) ?? '', 300)
  throw new RunFailure(`${ending}${lastLine && ` Its last line: ${lastLine}`}`, {
    partialText: output.join('\n'),
  })
}
