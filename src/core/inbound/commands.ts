// The commands that the user can send from a chat channel.
import { eventOfInput } from '../actions/events'
import { queueManualRun } from '../actions/runs'
import { parseDuration } from '../schedule/words'
import { UNTIL_RESUMED, type Task } from '../schema'
import { queries } from '../store/queries'
import type { Transaction } from '../store/transact'
import { switchTask } from '../tasks/save'
import { taskView } from '../tasks/view'
import { InputError } from '../util/errors'
import { formatDate } from '../util/format'
import { quoteNames } from '../util/text'
import { forgetChat, type Inbound } from './chat'

const TASKS_SHOWN = 40
const CHOICES_SHOWN = 5

interface Command {
  usage?: string
  description: string
  /** Returns the answer, as plain text. */
  run(tx: Transaction, argument: string, inbound: Inbound): Promise<string> | string
}

export const COMMANDS = new Map<string, Command>(
  Object.entries({
    tasks: { usage: '[WORD]', description: 'List the tasks', run: listTasks },
    run: {
      usage: 'TASK',
      description: 'Run a task now. Further lines are its input',
      run: runTask,
    },
    pause: { usage: '[2h | TASK]', description: 'Pause all tasks, or turn one off', run: pause },
    resume: { usage: '[TASK]', description: 'End the pause, or turn one task on', run: resume },
    new: { description: 'Start a new chat', run: newChat },
    help: { description: 'Show what you can do here', run: helpText },
  }),
)

export function helpText(): string {
  return [
    'Write to chat with Zod, with photos or documents if you like. Reply to a result to ask about that run.',
    '',
    ...[...COMMANDS].map(([name, { usage, description }]) =>
      [`/${name}`, usage, '—', description].filter(Boolean).join(' '),
    ),
  ].join('\n')
}

export async function runCommand(
  tx: Transaction,
  { name, argument }: { name: string; argument: string },
  inbound: Inbound,
): Promise<string> {
  const command = COMMANDS.get(name)
  if (!command) throw new InputError(`There is no command /${name}.\n\n${helpText()}`)
  return command.run(tx, argument, inbound)
}

async function listTasks(tx: Transaction, word: string, { now }: Inbound): Promise<string> {
  const tasks = await tasksWith(tx, word)
  if (tasks.length === 0) return word ? `No task has "${word}" in its name.` : 'There are no tasks.'
  const entries = tasks.slice(0, TASKS_SHOWN).map(async (task) => {
    const { schedule } = task
    const followed = schedule.kind === 'after' ? await tx.get('tasks', schedule.taskId) : undefined
    const view = taskView(task, await tx.get('progress', task.id), followed?.name)
    const facts = [
      view.summary,
      !view.enabled && 'off',
      view.enabled && view.nextRunAt !== null && `next: ${formatDate(view.nextRunAt, now)}`,
      view.status !== 'idle' && view.status,
    ]
    return `${task.name}\n${facts.filter(Boolean).join(' · ')}`
  })
  const until = (await tx.get('settings', 'app'))?.pausedUntil ?? 0
  const more = tasks.length - TASKS_SHOWN
  return [
    ...(until > now ? [describePause(until, now)] : []),
    ...(await Promise.all(entries)),
    ...(more > 0 ? [`And ${more} more. Add a word of a name to see fewer.`] : []),
  ].join('\n\n')
}

/** The lines after the name are the run's input. */
async function runTask(tx: Transaction, argument: string, inbound: Inbound): Promise<string> {
  const { runId, channelId, now } = inbound
  const [name = '', ...lines] = argument.split('\n')
  const task = await matchTask(tx, name.trim())
  const event = eventOfInput(task, { text: lines.join('\n').trim() }, now)
  const isBehind = !!(await tx.get('progress', task.id))?.open.some(
    ({ status }) => status === 'running',
  )
  await queueManualRun(tx, task, event, { id: runId, replyTo: channelId }, now)
  return `Running "${task.name}"${isBehind ? ', once the run that is under way has ended' : ''}.`
}

async function pause(tx: Transaction, argument: string, { now }: Inbound): Promise<string> {
  const isLength = /^\d/.test(argument) && !(await exactTasks(tx, argument))[0]
  if (argument && !isLength) {
    const { name } = await switchTask(tx, (await matchTask(tx, argument)).id, false, now)
    return `"${name}" is off.`
  }
  const until = isLength ? now + parseDuration(argument) : UNTIL_RESUMED
  await setPause(tx, until)
  return describePause(until, now)
}

async function resume(tx: Transaction, name: string, { now }: Inbound): Promise<string> {
  if (name)
    return `"${(await switchTask(tx, (await matchTask(tx, name)).id, true, now)).name}" is on.`
  await setPause(tx, null)
  return 'Tasks run again when they are due.'
}

async function newChat(tx: Transaction, _: string, { channelId }: Inbound): Promise<string> {
  await forgetChat(tx, channelId)
  return 'Your next message starts a new chat.'
}

const setPause = async (tx: Transaction, pausedUntil: number | null): Promise<void> =>
  tx.put('settings', { ...(await tx.get('settings', 'app')), id: 'app', pausedUntil })

const describePause = (until: number, now: number): string =>
  `All tasks are paused until ${until === UNTIL_RESUMED ? 'you send /resume' : formatDate(until, now)}.`

async function tasksWith(tx: Transaction, word: string): Promise<Task[]> {
  const tasks = await tx.scan(queries.tasksByName())
  return tasks.filter(({ name }) => name.toLowerCase().includes(word.toLowerCase()))
}

async function exactTasks(tx: Transaction, idOrName: string): Promise<Task[]> {
  const byId = await tx.get('tasks', idOrName)
  return byId ? [byId] : tx.scan(queries.tasksNamed(idOrName))
}

/** Typing on a phone is slow, so a part of the name will do if only one task has it. */
async function matchTask(tx: Transaction, given: string): Promise<Task> {
  const name = given.replace(/^["“„](.*)["”“]$/, '$1')
  if (!name) throw new InputError('Add the name of a task. /tasks lists them.')
  const exact = await exactTasks(tx, name)
  const [task, ...others] = exact.length > 0 ? exact : await tasksWith(tx, name)
  if (!task) throw new InputError(`No task has "${name}" in its name. /tasks lists them.`)
  if (others.length === 0) return task
  const shown = [task, ...others].slice(0, CHOICES_SHOWN)
  throw new InputError(
    exact.length > 0
      ? `Several tasks are named "${name}". Use an id: ${shown.map(({ id }) => id).join(', ')}.`
      : `Several tasks have "${name}" in their name: ${quoteNames(shown)}.`,
  )
}
