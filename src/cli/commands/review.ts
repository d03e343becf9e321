import type { Command } from 'commander'
import { setExample } from '@core/actions/runs'
import { describeScope } from '@core/harness/items'
import { changesOfDraft, type ReplayChanges } from '@core/review/replay'
import { modelCallsIn, rebuildRequest, sectionsOf, TOKEN_PARTS } from '@core/review/request'
import type { RunView } from '@core/runs/report'
import { EFFORTS, type Run } from '@core/schema'
import { queries } from '@core/store/queries'
import { list, read } from '@core/store/transact'
import { draftOfTask } from '@core/tasks/draft'
import { findTask } from '@core/tasks/save'
import { readKnown } from '@core/transfer/task-options'
import { modelFromSpec, oneOf, within, type ModelSpec } from '@core/transfer/values'
import { InputError } from '@core/util/errors'
import { formatDate } from '@core/util/format'
import { oneLine } from '@core/util/text'
import { action, type Cli, type Result } from '../action'
import { requireRun, runJson } from '../output/run'
import { facts, table } from '../output/table'
import { inline, note, paint, printable } from '../output/text'
import { replay, showEstimate } from '../replay'
import { runtimeOf } from '../runner'

interface ReplayOptions extends ModelSpec {
  prompt?: string
  instructions?: string
  effort?: string
  current?: boolean
  estimate?: boolean
}

export function register(program: Command): void {
  program
    .command('request')
    .description('show what the model saw in one call of a run')
    .argument('<run>', 'its id')
    .argument('[call]', "the call's number, or its key (default: the last)")
    .action(action(showRequest))
  program
    .command('replay')
    .description('run a past run again on what it read then; changes and delivers nothing')
    .argument('<run>', 'its id')
    .option('--prompt <text>', "in place of the run's")
    .option('--instructions <text>', "in place of the run's")
    .option('--model <model>', "in place of the run's")
    .option('--provider <name>', 'the provider of that model')
    .option('--effort <level>', 'how much the model reasons: none, low, medium or high')
    .option('--current', 'start from the task as it is now, and not as it was')
    .option('--estimate', 'only say what it would cost')
    .action(action(replayRun))

  const example = program
    .command('example')
    .description('keep runs for good, and use them in every comparison')
  example
    .command('add')
    .description('keep a run as an example')
    .argument('<run>', 'its id')
    .action(action((cli, runId: string) => mark(cli, runId, true)))
  example
    .command('remove')
    .description('make it an ordinary run again')
    .argument('<run>', 'its id')
    .action(action((cli, runId: string) => mark(cli, runId, false)))
  example
    .command('list')
    .description("list a task's examples")
    .argument('<task>', 'its name or id')
    .action(action(listExamples))
}

async function showRequest(cli: Cli, runId: string, wanted?: string): Promise<Result> {
  const view = await requireRun(cli.store, runId)
  const calls = modelCallsIn(view.steps)
  if (calls.length === 0) throw new InputError('No model answered in that run.')
  const step =
    wanted === undefined
      ? calls.at(-1)
      : (calls.find(({ key }) => key === wanted) ?? calls[Number(wanted) - 1])
  if (!step)
    throw new InputError(`"${wanted}" is not a call of that run. Give 1 to ${calls.length}.`)

  const seen = await rebuildRequest(runtimeOf(cli), view, step.key)
  const { protocol, body, tokens, tools, caveat } = seen
  const { model, usage } = step.reply
  const number = calls.indexOf(step) + 1
  const scope = step.scope === 'main' ? '' : `, in ${describeScope(step.scope)}`
  const heading = (): string =>
    facts({
      Call: `${number} of ${calls.length}${scope}`,
      Model: model.model,
      Input: `${usage.inputTokens.toLocaleString('en')} tokens`,
      'By estimate': TOKEN_PARTS.map((part) => `${part} ${tokens[part].toLocaleString('en')}`).join(
        ', ',
      ),
    })
  const section = (title: string, text: string): string =>
    `${paint('bold', `── ${inline(title)}`)}\n${printable(text)}`
  return {
    json: {
      ...{ runId, call: number, calls: calls.length, key: step.key, model: model.model },
      ...{ exact: !caveat, caveat, usage, tokens, protocol, body },
    },
    text: () =>
      [
        heading(),
        section('Tools', tools.map(({ name }) => name).join(', ') || 'None'),
        ...sectionsOf(seen).map(({ title, text }) => section(title, text)),
      ].join('\n\n'),
    after: () => caveat && note(caveat),
  }
}

async function changesFrom(
  cli: Cli,
  { run }: RunView,
  options: ReplayOptions,
): Promise<ReplayChanges> {
  const { prompt, instructions, effort, current } = options
  const model = modelFromSpec(options, (await readKnown(cli.store)).providers)
  const given = {
    ...(prompt !== undefined && { prompt }),
    ...(instructions !== undefined && { instructions: instructions || undefined }),
    ...(effort !== undefined && { effort: within('--effort', () => oneOf(effort, EFFORTS)) }),
    ...(model && { model }),
  }
  if (!current) return given
  const task = await read(cli.store, 'tasks', run.taskId ?? '')
  if (!task) throw new InputError('--current: that run has no task, or its task was deleted.')
  return changesOfDraft(cli.store, task, { ...draftOfTask(task), ...given })
}

async function replayRun(cli: Cli, runId: string, options: ReplayOptions): Promise<Result> {
  const original = await requireRun(cli.store, runId)
  const changes = await changesFrom(cli, original, options)
  const estimate = await showEstimate(cli, [original], changes)
  return options.estimate ? { json: { estimate }, text: () => '' } : replay(cli, original, changes)
}

async function mark(cli: Cli, runId: string, isExample: boolean): Promise<Result> {
  const { title } = await setExample(cli, runId, isExample)
  return {
    json: runJson(await requireRun(cli.store, runId)),
    text: () => inline(`${runId} is ${isExample ? 'now' : 'no longer'} an example of "${title}".`),
  }
}

async function listExamples({ store, clock }: Cli, name: string): Promise<Result> {
  const runs = await list(store, queries.examplesOf((await findTask(store, name)).id))
  const cellsOf = ({ id, dueAt, status, reply, error }: Run): string[] => [
    ...[id, formatDate(dueAt, clock.now()), status],
    oneLine(error?.message ?? reply, 200),
  ]
  return {
    json: await Promise.all(runs.map(async ({ id }) => runJson(await requireRun(store, id)))),
    text: () => table(['id', 'due', 'status', 'result'], runs.map(cellsOf), 'No examples.'),
  }
}
