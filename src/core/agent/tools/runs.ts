import * as z from 'zod/mini'
import { previewOf } from '../../runs/finish'
import { finishedCalls, FLAG_MESSAGES, kindOf, READ_RUN, reportOf } from '../../runs/report'
import type { Run, Step } from '../../schema'
import { queries } from '../../store/queries'
import { describeTiming } from '../../tasks/triggers'
import { watchSuffix } from '../../tasks/watch'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { clip, oneLine } from '../../util/text'
import { defineOwnTool, optionalText, type ToolContext } from './tool'

const RUNS_LISTED = 10
const CALLS_LISTED = 40
const RESULT_LENGTH = 20_000

export const readRun = defineOwnTool({
  name: READ_RUN,
  description:
    "See what past runs did, or why one failed. Give task to list its runs, run to see one, and call for one call's whole result.",
  input: {
    task: optionalText('its name or id'),
    run: optionalText(),
    call: optionalText(),
    offset: z.optional(z.number()),
  },
  isUseful: ({ isChat, hasTasks, isLong }) => isLong || (isChat && hasTasks),
  async run({ task, run: runId, call, offset = 0 }, context) {
    if (task !== undefined && runId === undefined) return listRuns(task, context)
    const { tx, run: own } = context
    // Scans, as a read would tie this commit to a run that may be in progress.
    const [run] = runId === undefined ? [own] : await tx.scan(queries.row('runs', runId))
    if (!run) throw new InputError(`No run has the id "${runId}". Give task to list its runs.`)
    checkAccess(run.taskId, own)
    const steps = await tx.scan(queries.stepsOf(run.id))
    return call === undefined ? describeRun(run, steps, context) : resultOf(steps, call, offset)
  },
})

/** Another task's runs can hold what this one has no access to. */
function checkAccess(taskId: string | null, own: Run): void {
  if (own.trigger !== 'chat' && taskId !== own.taskId)
    throw new InputError('A task can read only its own runs.')
}

async function listRuns(name: string, context: ToolContext): Promise<string> {
  const { tx, run: own } = context
  const [task] = [
    ...(await tx.scan(queries.row('tasks', name))),
    ...(await tx.scan(queries.tasksNamed(name, { limit: 1 }))),
  ]
  if (!task) throw new InputError(`No task has the name or id "${name}". Call list_tasks.`)
  checkAccess(task.id, own)
  const runs = await tx.scan(queries.runsOfTask(task.id, { reverse: true, limit: RUNS_LISTED }))
  const work = JSON.stringify(clip(task.command ?? task.prompt, 2_000))
  return [
    `The task ${JSON.stringify(task.name)} (${task.id}) has the ${task.command === undefined ? 'prompt' : 'command'} ${work}.`,
    `${describeTiming(task)}${watchSuffix(task.watch)}${task.enabled ? '' : ', off'}.`,
    runs.length > 0 ? 'Its last runs, newest first:' : 'It has no runs.',
    ...runs.map((run) => `${headline(run, context)}: ${previewOf(run)}`),
  ].join('\n')
}

function headline(run: Run, { timeZone }: ToolContext): string {
  const { id, dueAt, status, flags } = run
  return `${kindOf(run)} ${id}, ${formatInZone(dueAt, timeZone)}, ${[status, ...flags].join(', ')}`
}

function describeRun(run: Run, steps: Step[], context: ToolContext): string {
  const { toolCalls, harness } = reportOf(run, steps)
  return [
    headline(run, context),
    run.error && `Error: ${run.error.message}`,
    ...run.flags.map((flag) => FLAG_MESSAGES[flag]),
    ...run.notes,
    ...(run.waiting?.asks ?? []).map(({ text }) => `It waits for the user: ${text}`),
    ...(harness?.steps ?? []).map(
      ({ name, status, output }) => `Step "${name}", ${status}: ${oneLine(output, 200)}`,
    ),
    toolCalls.length > CALLS_LISTED && `The last ${CALLS_LISTED} of ${toolCalls.length} calls:`,
    ...toolCalls
      .slice(-CALLS_LISTED)
      .map(
        ({ stepKey, name, arguments: input, status, result }) =>
          `Call ${stepKey}: ${name} ${oneLine(JSON.stringify(input), 150)}, ${status}: ${oneLine(result, 200)}`,
      ),
    run.reply && `Its answer: ${clip(run.reply, 4_000)}`,
  ]
    .filter(Boolean)
    .join('\n')
}

function resultOf(steps: Step[], key: string, offset: number): string {
  const text = finishedCalls(steps).find((step) => step.key === key)?.result.text
  if (text === undefined)
    throw new InputError(`That run has no finished call "${key}". Leave call out to list them.`)
  const end = offset + RESULT_LENGTH
  const more = end < text.length ? `\n[Give offset ${end} to read on.]` : ''
  return text.slice(offset, end) + more
}
