import type { Command } from 'commander'
import { deleteHarness } from '@core/harness/save'
import type { Harness } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { findTask } from '@core/tasks/save'
import { planStarter, STARTERS, type Sources } from '@core/transfer/starters'
import { harnessToYaml } from '@core/transfer/task-file'
import { readKnown } from '@core/transfer/task-options'
import { findNamed } from '@core/transfer/values'
import { action, type Cli, type Result } from '../action'
import { fullPath } from '../files'
import { revert, showHistory } from '../history'
import { table } from '../output/table'
import { inline, iso, note, printable } from '../output/text'
import { withHook } from '../task-events'
import { ask, withChatOptions, type AskOptions } from './ask'
import { applyPlan } from './transfer'

export function register(program: Command): void {
  const harness = program.command('harness').description('list, run and export workflows')
  const about = (name: string, description: string): Command =>
    harness.command(name).description(description).argument('<harness>', 'its name or id')
  harness.command('list').description('list the harnesses').action(action(listHarnesses))
  withChatOptions(about('run', 'run it once, in a session of its own'))
    .argument('<input...>', 'what {{input}} stands for')
    .action(
      action((cli, name: string, input: string[], options: AskOptions) =>
        ask(cli, input, { ...options, harness: name }),
      ),
    )
  about('export', 'print it as YAML, for `zod import`').action(action(exportHarness))
  about('history', 'show its versions, and what each changed').action(
    action(async (cli, name: string) =>
      showHistory(cli, 'harnesses', await findHarness(cli, name)),
    ),
  )
  about('revert', 'go back to an earlier version')
    .argument('<version>', 'its number')
    .action(
      action(async (cli, name: string, version: string) =>
        revert(cli, 'harnesses', await findHarness(cli, name), version),
      ),
    )
  about('delete', 'delete it, unless a task uses it').action(action(remove))

  const starter = program.command('starter').description('add a ready-made task or harness')
  starter.command('list').description('list the starters').action(action(listStarters))
  starter
    .command('add')
    .description('add one')
    .argument('<starter>', 'its id')
    .argument('[answer...]', 'the addresses or the folder that it needs')
    .option('--calendar <secret>', "for morning-brief: the secret that holds a calendar's address")
    .option('--mail <account>', 'for morning-brief: the account whose unread mail it lists')
    .action(action(addStarter))
}

const allHarnesses = ({ store }: Cli): Promise<Harness[]> => list(store, queries.all('harnesses'))

const findHarness = async (cli: Cli, name: string): Promise<Harness> =>
  findNamed('harness', await allHarnesses(cli), name)

const harnessJson = (harness: Harness): object => ({
  ...harness,
  updatedAt: iso(harness.updatedAt),
})

async function listHarnesses(cli: Cli): Promise<Result> {
  const harnesses = await allHarnesses(cli)
  const rows = harnesses.map(({ name, steps, description }) => [
    name,
    steps.map((step) => step.name).join(', '),
    description,
  ])
  const none = 'No harnesses yet. Add one with `zod import`, or see `zod starter list`.'
  return {
    json: harnesses.map(harnessJson),
    text: () => table(['name', 'steps', 'description'], rows, none),
  }
}

async function exportHarness(cli: Cli, name: string): Promise<Result> {
  const harness = await findHarness(cli, name)
  const yaml = harnessToYaml(harness, (await readKnown(cli.store)).providers)
  return { json: harnessJson(harness), text: () => printable(yaml).trimEnd() }
}

async function remove(cli: Cli, name: string): Promise<Result> {
  const harness = await findHarness(cli, name)
  await deleteHarness(cli, harness.id)
  return { json: harnessJson(harness), text: () => inline(`Deleted "${harness.name}".`) }
}

async function listStarters(): Promise<Result> {
  const starters = STARTERS.map(({ id, name, description, asks }) => ({
    ...{ id, name, description },
    needs: asks?.label.toLowerCase() ?? null,
  }))
  const rows = starters.map(({ id, needs, description }) => [id, needs ?? '', description])
  return { json: starters, text: () => table(['id', 'needs', 'what it does'], rows) }
}

async function addStarter(
  cli: Cli,
  id: string,
  words: string[],
  sources: Sources,
): Promise<Result> {
  const starter = findNamed('starter', STARTERS, id)
  const typed = words.join(' ')
  const answer = starter.asks?.kind === 'folder' && typed ? fullPath(typed, process.cwd()) : typed
  const plan = await planStarter(cli, starter, answer, sources)
  // A starter asks for access to what the user has just typed, and to what its `next` names.
  const result = await applyPlan(cli, plan, true)
  if (starter.next) note(starter.next)
  const added = plan.items.find(({ kind }) => kind === 'task')
  return added ? withHook(cli, await findTask(cli.store, added.name), result) : result
}
