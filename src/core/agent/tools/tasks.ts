import { announce } from '../../delivery/channels'
import { CANCEL_TASK } from '../../runs/report'
import { queries } from '../../store/queries'
import { read } from '../../store/transact'
import { switchTask } from '../../tasks/save'
import { taskView } from '../../tasks/view'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { defineOwnTool, requiredText } from './tool'

const MAX_LISTED = 50
const TURNED_OFF = 'This task turned itself off. It will not run again until you turn it on.'

export const listTasks = defineOwnTool({
  name: 'list_tasks',
  description: 'List the scheduled tasks with their ids.',
  input: {},
  async run(_, { tx, timeZone }) {
    const tasks = await tx.scan(queries.tasksByName({ limit: MAX_LISTED + 1 }))
    const lines = []
    for (const task of tasks.slice(0, MAX_LISTED)) {
      // A scan, as a read would tie this commit to every task's progress.
      const [progress] = await tx.scan(queries.row('progress', task.id))
      const { summary, enabled, status, nextRunAt } = taskView(task, progress)
      const next = nextRunAt === null ? '' : `, next ${formatInZone(nextRunAt, timeZone)}`
      lines.push(
        `${task.id}: ${JSON.stringify(task.name)}, ${summary}, ${enabled ? status : 'off'}${next}`,
      )
    }
    if (tasks.length > MAX_LISTED) lines.push(`Only the first ${MAX_LISTED} are listed.`)
    return lines.join('\n') || 'There are no tasks.'
  },
})

export const cancelTask = defineOwnTool({
  name: CANCEL_TASK,
  description: 'Turn a scheduled task off.',
  input: { id: requiredText('from list_tasks') },
  writes: true,
  async confirm({ id }, { store, run }) {
    const task = await read(store, 'tasks', id)
    // A task may turn itself off. Turning off another needs approval, as a page could have asked
    // for it.
    return task && task.id !== run.taskId ? `Turn off the task "${task.name}"?` : undefined
  },
  async run({ id }, { tx, run, now }) {
    const before = await tx.get('tasks', id)
    if (!before) throw new InputError(`No task has the id "${id}". Call list_tasks to find it.`)
    const task = await switchTask(tx, id, false, now)
    // Nobody approved this, so the user is told now, however the run ends and whatever it notifies.
    if (before.enabled && id === run.taskId) {
      tx.put('runs', { ...run, notes: [...run.notes, TURNED_OFF] })
      await announce(tx, { kind: 'message', title: task.name, body: TURNED_OFF, run, task }, now)
    }
    return `"${task.name}" is off. The user can turn it on again or delete it in the Scheduler.`
  },
})
