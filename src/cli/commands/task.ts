import type { Command } from 'commander'
import { InputError } from '@core/errors'
import { setWebhook } from '@core/host-tools'
import type { Task } from '@core/records'
import { list, read } from '@core/store/transact'
import { deleteTask, findTask, setGrants, setTaskEnabled } from '@core/tasks/save'
import { taskView } from '@core/tasks/view'
import { KEY_GROUPS } from '@core/transfer/keys'
import { action, noteIfNothingRuns, type Cli, type Result } from '../action'
import { addKeys, collect, specOf } from '../input'
import { taskFacts, taskJson, taskResult, taskTable, viewOf } from '../output/task'
import { inline, printable } from '../output/text'

/** An action on the task that the first argument names. */
const onTask = <Args extends unknown[]>(
  work: (cli: Cli, task: Task, ...args: Args) => Promise<Result>,
): ReturnType<typeof action> =>
  action(async (cli, name: string, ...args: Args) =>
    work(cli, await findTask(cli.store, name), ...args),
  )

export function register(program: Command): void {
  const task = program.command('task').description('add, list, run and change tasks')
  const about = (name: string, description: string): Command =>
    task.command(name).description(description).argument('<task>', 'its name or id')

  addKeys(task.command('add').description('schedule a prompt'), KEY_GROUPS).action(action(add))
  task.command('list').description('list the tasks').action(action(listTasks))
  about('show', 'show all of its settings').action(onTask(show))
  addKeys(about('edit', 'change what the flags name, and keep the rest'), KEY_GROUPS)
    .option('--unset <flag>', 'put a flag back to its default (repeatable)', collect)
    .action(onTask(edit))
  about('run', 'run it now and wait; needs no daemon')
    .option('--rehearse', 'really read, but only simulate what would change anything')
    .action(onTask(run))
  about('enable', 'turn it on, also after failures paused it').action(onTask(turn(true)))
  about('disable', 'turn it off').action(onTask(turn(false)))
  about('grant', 'let it use tools without asking')
    .argument('[grants...]', 'TOOL, SERVER/TOOL or fetch_url:HOST')
    .option('--from <run>', 'all that this rehearsal needed')
    .action(onTask(grant))
  about('revoke', 'take grants back').argument('<grants...>').action(onTask(revoke))
  about('delete', 'delete it; its runs and sessions stay').action(onTask(remove))
}

async function add(cli: Cli, flags: object): Promise<Result> {
  return (await import('../edit-task')).addTask(cli, specOf(flags))
}

async function edit(cli: Cli, task: Task, options: { unset?: string[] }): Promise<Result> {
  const { unset = [], ...flags } = options
  return (await import('../edit-task')).editTask(cli, task, specOf(flags), unset)
}

async function listTasks({ store }: Cli): Promise<Result> {
  const tasks = await list(store, { table: 'tasks', index: 'id' })
  const rows = await list(store, { table: 'progress', index: 'id' })
  const progress = new Map(rows.map((row) => [row.id, row]))
  const names = new Map(tasks.map(({ id, name }) => [id, name]))
  const views = tasks
    .sort((a, b) => a.createdAt - b.createdAt)
    .map((task) => {
      const follows = task.schedule.kind === 'after' ? names.get(task.schedule.taskId) : undefined
      return taskView(task, progress.get(task.id), follows)
    })
  return { json: views.map(taskJson), text: () => taskTable(views) }
}

async function show({ store }: Cli, task: Task): Promise<Result> {
  const { readKnown, specOfTask } = await import('@core/transfer/task-spec')
  const { stringify } = await import('yaml')
  const view = await viewOf(store, task)
  const settings = specOfTask(task, await readKnown(store))
  return {
    json: { ...taskJson(view), settings },
    text: () => `${taskFacts(view)}\n\n${printable(stringify(settings)).trimEnd()}`,
  }
}

async function run(cli: Cli, task: Task, { rehearse }: { rehearse?: boolean }): Promise<Result> {
  const open = rehearse ? [] : ((await read(cli.store, 'progress', task.id))?.open ?? [])
  const waiting = open.find(({ status }) => status === 'waiting')?.runId
  if (waiting) {
    throw new InputError(
      `An earlier run waits for you. See \`zod run ${waiting}\`, then approve, reject or cancel it.`,
    )
  }
  const { runNow } = await import('@core/runs/actions')
  const { runToEnd } = await import('../runner')
  return runToEnd(cli, await runNow(cli, task.id, { rehearse }))
}

const turn = (on: boolean) => async (cli: Cli, task: Task) => {
  const changed = await setTaskEnabled(cli, task.id, on)
  if (on) await noteIfNothingRuns(cli)
  return taskResult(cli.store, changed, on ? 'Enabled' : 'Disabled')
}

async function grant(
  cli: Cli,
  task: Task,
  named: string[],
  { from }: { from?: string },
): Promise<Result> {
  const rehearsal = from === undefined ? undefined : await read(cli.store, 'runs', from)
  if (from !== undefined && !(rehearsal?.taskId === task.id && rehearsal.neededGrants)) {
    throw new InputError(`"${from}" is not a finished rehearsal of "${task.name}".`)
  }
  if (!rehearsal && named.length === 0) throw new InputError('Name a tool, or give --from RUN.')
  return withGrants(cli, task, [...task.grants, ...named, ...(rehearsal?.neededGrants ?? [])])
}

async function revoke(cli: Cli, task: Task, named: string[]): Promise<Result> {
  const unknown = named.find((name) => !task.grants.includes(name))
  if (unknown) throw new InputError(`"${task.name}" has no grant "${unknown}".`)
  return withGrants(
    cli,
    task,
    task.grants.filter((held) => !named.includes(held)),
  )
}

async function withGrants(cli: Cli, task: Task, wanted: string[]): Promise<Result> {
  const grants = [...new Set(wanted)]
  await setGrants(cli, task.id, grants)
  return {
    json: { ...taskJson(await viewOf(cli.store, task)), grants },
    text: () => inline(`Grants of "${task.name}": ${grants.join(', ') || 'none'}.`),
  }
}

async function remove(cli: Cli, task: Task): Promise<Result> {
  const view = await viewOf(cli.store, task)
  await deleteTask(cli, task.id)
  if (task.webhook) await setWebhook(cli.hostFetch, task.id, null)
  return {
    json: taskJson({ ...view, enabled: false, nextRunAt: null }),
    text: () => inline(`Deleted "${task.name}".`),
  }
}
