import type { Command } from 'commander'
import type { Task } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { taskView } from '@core/tasks/view'
import { KEY_GROUPS, TASK_KEYS } from '@core/transfer/task-options'
import { DEFAULT_COMPARED, MAX_COMPARED } from '@core/util/limits'
import { action, noteIfPaused, type Cli, type Result } from '../action'
import { addKeys, collect, countFor, specOf } from '../flags'
import type * as manage from '../manage-task'
import { taskJson, taskTable } from '../output/task'

/** An action on the task that the first argument names. It loads on use, so `list` starts fast. */
const onTask = <Args extends unknown[]>(
  pick: (to: typeof manage) => (cli: Cli, task: Task, ...args: Args) => Promise<Result>,
): ReturnType<typeof action> =>
  action(async (cli, name: string, ...args: Args) => {
    const { findTask } = await import('@core/tasks/save')
    const work = pick(await import('../manage-task'))
    return work(cli, await findTask(cli.store, name), ...args)
  })

const { command, name, disabled, ...WORK_KEYS } = KEY_GROUPS.Task
/** The flags of an edit that can change what a replay gives. */
const TRIED_KEYS = {
  'The edit': {
    ...WORK_KEYS,
    rounds: TASK_KEYS.rounds,
    tools: TASK_KEYS.tools,
    'only-if-news': TASK_KEYS['only-if-news'],
  },
  Checks: KEY_GROUPS.Checks,
}

export function register(program: Command): void {
  const task = program.command('task').description('add, list, run and change tasks')
  const about = (name: string, description: string): Command =>
    task.command(name).description(description).argument('<task>', 'its name or id')

  addKeys(task.command('add').description('schedule a prompt'), KEY_GROUPS).action(action(add))
  task.command('list').description('list the tasks').action(action(listTasks))
  about('show', 'show all of its settings').action(onTask((to) => to.show))
  addKeys(about('edit', 'change what the flags name, and keep the rest'), KEY_GROUPS)
    .option('--unset <flag>', 'put a flag back to its default (repeatable)', collect)
    .action(onTask(() => edit))
  about('run', 'run it now and wait; needs no daemon')
    .option('--input <text>', 'its input, or a test event; - reads standard input')
    .option('--file <path>', 'attach a file; - reads standard input (repeatable)', collect)
    .option(
      '--field <name=value>',
      'a field of the test event, such as subject (repeatable)',
      collect,
    )
    .option('--rehearse', 'really read, but only simulate what would change anything')
    .action(onTask((to) => to.run))
  addKeys(
    about('compare', 'try an edit on its last runs and its examples; saves nothing'),
    TRIED_KEYS,
  )
    .option('--unset <flag>', 'put a flag back to its default (repeatable)', collect)
    .option(
      '--last <n>',
      `how many runs (default: ${DEFAULT_COMPARED})`,
      countFor('--last', MAX_COMPARED),
    )
    .option('--estimate', 'only say what it would cost')
    .action(onTask(() => compare))
  about('history', 'show its versions, and what each changed').action(onTask(() => history))
  about('revert', 'go back to an earlier version')
    .argument('<version>', 'its number')
    .action(onTask(() => revert))
  about('events', 'show its last events, also those that made no run').action(
    onTask((to) => to.listEvents),
  )
  about('secret', 'make a new secret for its webhook, in place of the last').action(
    onTask((to) => to.replaceSecret),
  )
  about('enable', 'turn it on, also after failures paused it').action(onTask((to) => to.enable))
  about('disable', 'turn it off').action(onTask((to) => to.disable))
  about('grant', 'let it use tools without asking')
    .argument('[grants...]', 'TOOL, SERVER/TOOL or fetch_url:HOST')
    .option('--from <run>', 'all that this rehearsal needed')
    .action(onTask((to) => to.grant))
  about('revoke', 'take grants back')
    .argument('<grants...>')
    .action(onTask((to) => to.revoke))
  about('delete', 'delete it; its runs and sessions stay').action(onTask((to) => to.remove))
}

async function add(cli: Cli, flags: object): Promise<Result> {
  return (await import('../edit-task')).addTask(cli, specOf(flags))
}

async function edit(cli: Cli, task: Task, options: { unset?: string[] }): Promise<Result> {
  const { unset = [], ...flags } = options
  return (await import('../edit-task')).editTask(cli, task, specOf(flags), unset)
}

async function compare(
  cli: Cli,
  task: Task,
  { last, estimate, unset, ...flags }: { last?: number; estimate?: boolean; unset?: string[] },
): Promise<Result> {
  return (await import('../replay')).compare(cli, task, specOf(flags), { last, estimate, unset })
}

async function history(cli: Cli, task: Task): Promise<Result> {
  return (await import('../history')).showHistory(cli, 'tasks', task)
}

async function revert(cli: Cli, task: Task, version: string): Promise<Result> {
  return (await import('../history')).revert(cli, 'tasks', task, version)
}

async function listTasks(cli: Cli): Promise<Result> {
  const { store } = cli
  await noteIfPaused(cli)
  const tasks = await list(store, queries.all('tasks'))
  const rows = await list(store, queries.all('progress'))
  const progress = new Map(rows.map((row) => [row.id, row]))
  const names = new Map(tasks.map(({ id, name }) => [id, name]))
  const views = tasks
    .sort((a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1))
    .map((task) => {
      const follows = task.schedule.kind === 'after' ? names.get(task.schedule.taskId) : undefined
      return taskView(task, progress.get(task.id), follows)
    })
  return { json: views.map(taskJson), text: () => taskTable(views) }
}
