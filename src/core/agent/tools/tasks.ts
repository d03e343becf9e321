import { announce } from '../../delivery/channels'
import { CANCEL_TASK } from '../../runs/report'
import { upcoming } from '../../schedule/next'
import { parseWhen } from '../../schedule/words'
import type { ModelRef, Run } from '../../schema'
import { queries } from '../../store/queries'
import { read, type Transaction } from '../../store/transact'
import { draftProblems, newDraft, type TaskDraft } from '../../tasks/draft'
import { putTask, switchTask } from '../../tasks/save'
import { describeTiming } from '../../tasks/triggers'
import { taskView } from '../../tasks/view'
import { MINUTE_MS } from '../../util/clock'
import { InputError } from '../../util/errors'
import { formatInZone } from '../../util/format'
import { FREQUENT_MS, MAX_PROMPT_BYTES } from '../../util/limits'
import { defineOwnTool, optionalText, requiredText } from './tool'

const MAX_LISTED = 50
const TURNED_OFF = 'This task turned itself off. It will not run again until you turn it on.'

export const scheduleTask = defineOwnTool({
  name: 'schedule_task',
  description:
    'Schedule work for you to do later or repeatedly: check, monitor, write or report something. The user confirms.',
  input: {
    prompt: requiredText('the work, without the schedule', MAX_PROMPT_BYTES),
    when: requiredText(
      'to repeat: "every Friday at 9am", "every day at 18:00", "every 2 hours"; once: "tomorrow 5pm"',
    ),
    name: optionalText(),
  },
  writes: true,
  makesTask: true,
  async confirm(input, { run, plan }) {
    const timing = { ...draftFrom(input, run, plan.timeZone), anchorAt: run.createdAt }
    const gap = gapOf(timing, run.createdAt)
    const dates = upcoming(timing, run.createdAt, 3).map(
      (at) =>
        formatInZone(at, plan.timeZone) +
        (gap < MINUTE_MS ? new Date(at).toISOString().slice(16, 19) : ''),
    )
    const warning = gap < FREQUENT_MS ? ' That is very often, and each run calls the model.' : ''
    return `${describeTiming(timing)}.${warning} Next: ${dates.join(' · ')}`
  },
  async run(input, { tx, run, now, timeZone }) {
    const draft = draftFrom(input, run, timeZone)
    // A forgotten sample task must not start to cost money once a real model is connected.
    if (gapOf(draft, now) < FREQUENT_MS) draft.model = await demoModelOf(tx, run)
    const task = await putTask(tx, draft, now)
    return `Scheduled "${task.name}" (${task.id}): ${describeTiming(task)}.`
  },
})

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
      announce(tx, { kind: 'message', title: task.name, body: TURNED_OFF, run }, now)
    }
    return `"${task.name}" is off. The user can turn it on again or delete it in the Scheduler.`
  },
})

/** The time between its first two runs. */
function gapOf(draft: TaskDraft, now: number): number {
  const [first = 0, second = Infinity] = upcoming({ ...draft, anchorAt: now }, now, 2)
  return second - first
}

/** Null unless the demo is answering this run. */
async function demoModelOf(tx: Transaction, run: Run): Promise<ModelRef | null> {
  const steps = await tx.scan(queries.stepsOf(run.id))
  const replies = steps.flatMap((step) => (step.type === 'model' ? [step.reply] : []))
  return replies.find(({ demo }) => demo)?.model ?? null
}

/** Times count from the user's message, so that the task created is the one that was confirmed. */
function draftFrom(
  { name, prompt, when }: { name?: string; prompt: string; when: string },
  run: Run,
  timeZone: string,
): TaskDraft {
  if (run.trigger !== 'chat')
    throw new InputError(
      'This run is already scheduled, and cannot make tasks. Do the work now instead.',
    )
  const draft = newDraft({
    name,
    prompt,
    schedule: parseWhen(when, run.createdAt, timeZone),
    timeZone,
    author: 'agent',
  })
  const [problem] = draftProblems(draft, run.createdAt)
  if (problem) throw problem
  return draft
}
