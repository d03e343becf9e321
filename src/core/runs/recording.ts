// A past run's journal, as the source of a replay's tool results.
import { isWholeText } from '../harness/tool-data'
import { isOpen, type Run, type Step, type ToolCall, type ToolResult } from '../schema'
import type { Store } from '../store/port'
import { sameValue } from '../util/json'
import { finishedCalls, isControlTool, READ_RUN, readRun } from './report'

const TEXT_READERS = ['fetch_url', 'read_file']

export type Recording = ReturnType<typeof finishedCalls>

/** Undefined if the run is no longer kept. */
export async function readRecording(store: Store, runId: string): Promise<Recording | undefined> {
  const view = await readRun(store, runId)
  if (!view) return undefined
  // The first release had no limit on rounds in the plan, and did not say which calls acted.
  const unmarked = view.run.plan?.rounds === undefined ? undefined : false
  return finishedCalls(view.steps)
    .filter(({ call, result }) => !concernsOwnRun(call) && !isStandIn(result))
    .map((step) => ({ ...step, acted: step.acted ?? unmarked }))
}

const concernsOwnRun = ({ name, arguments: input }: ToolCall): boolean =>
  isControlTool(name) || (name === READ_RUN && !input.run && !input.task)

/** The call was not made, and no earlier run gave its result. */
export const isStandIn = ({ status, source }: ToolResult): boolean =>
  status === 'simulated' && source !== 'recorded'

/**
 * The recorded step for a call with the same arguments. A call that was made several times gets
 * its results in their order, as for a test that fails and then passes, and then keeps the last.
 */
export function findRecorded(
  recording: Recording,
  journal: Step[],
  call: ToolCall,
  scope: string,
): Recording[number] | undefined {
  const isSame = (step: Recording[number]): boolean =>
    step.call.name === call.name &&
    step.call.brokenArguments === call.brokenArguments &&
    (sameValue(step.call.arguments, call.arguments) || hasWholeText(step, call))
  const matches = recording.filter(isSame)
  const inScope = matches.filter((step) => step.scope === scope)
  if (inScope.length === 0) return matches[0]
  const made = finishedCalls(journal).filter((step) => step.scope === scope && isSame(step))
  return inScope[made.length] ?? inScope.at(-1)
}

/** Another prompt often adds or drops a search. The whole text of that source answers both. */
function hasWholeText({ call: made, result }: Recording[number], wanted: ToolCall): boolean {
  const sourceOf = ({ arguments: { find, offset, days, ...source } }: ToolCall): object => ({
    ...source,
    offset: Number(offset) || undefined,
    days: days || undefined,
  })
  return (
    TEXT_READERS.includes(made.name) &&
    sameValue(sourceOf(made), sourceOf(wanted)) &&
    isWholeText(result.text)
  )
}

export function whyNoReplay({ status, plan }: Run, steps: Step[]): string | undefined {
  if (isOpen(status)) return 'That run has not ended yet.'
  if (!plan) return 'That run never started, so it has nothing to replay.'
  if (plan.command !== undefined) return 'That run was a command, with no model to ask again.'
  const check = steps.find((step) => step.type === 'watch')
  if (plan.watch && (!check || check.quiet))
    return 'The watch of that run gave the model nothing, so it has nothing to replay.'
  return undefined
}
