// The triggers that go by events. The host's listeners find the events, and its inbox holds them.
import { newTaskRun, putRun, recordSkipped } from '../../runs/queue'
import { allowsTime } from '../../schedule/series'
import {
  isEventSchedule,
  type NewEvent,
  type Progress,
  type Run,
  type RunEvent,
  type Task,
} from '../../schema'
import type { Transaction } from '../../store/transact'
import { InputError } from '../../util/errors'
import type { Trigger } from './trigger'

/** A task has at most this many open runs. Later events stay in the inbox, which costs a commit nothing. */
export const EVENT_RUNS_AHEAD = 10

export const manualTrigger: Trigger = { describe: () => 'When you start it' }

export const webhookTrigger: Trigger = {
  describe({ schedule }) {
    if (schedule.kind !== 'webhook') return ''
    const filters = [...(schedule.headers ?? []), ...(schedule.fields ?? [])]
    return `When a webhook arrives${filters.length > 0 ? ` with ${filters.join(', ')}` : ''}`
  },
}

export const fileTrigger: Trigger = {
  describe: ({ schedule }) =>
    schedule.kind === 'file'
      ? `When a file${schedule.match ? ` like ${schedule.match}` : ''} lands in ${schedule.folder}`
      : '',
  async checkSave(_, { schedule }) {
    if (schedule.kind !== 'file') return
    if (!schedule.folder.trim()) throw new InputError('Choose the folder to watch.', 'fileFolder')
    if (/^([/!]|~\/|\.\.\/|[a-z]:\\)|^[a-z\d]{1,4}$/i.test(schedule.match ?? ''))
      throw new InputError(
        `"${schedule.match}" is not a pattern for the files in the folder. Write one such as *.pdf or **/*.pdf.`,
        'fileMatch',
      )
  },
}

export const mailTrigger: Trigger = {
  describe({ schedule }) {
    if (schedule.kind !== 'mail') return ''
    const { account, mailbox, from, subject } = schedule
    const parts = [
      'When mail',
      from && `from ${from}`,
      subject && `about “${subject}”`,
      `arrives in ${mailbox ? `${account}/${mailbox}` : account}`,
    ]
    return parts.filter(Boolean).join(' ')
  },
  async checkSave(_, { schedule }) {
    if (schedule.kind === 'mail' && !schedule.account.trim())
      throw new InputError('Choose the mail account.', 'mailAccount')
  },
}

/**
 * Why a task takes no events, or undefined if it does. One that is only held up still takes them:
 * by failures, by its hours or by Pause all.
 */
export function whyNoEvents(
  task: Task,
  progress: Progress | undefined,
  now: number,
): string | undefined {
  if (!task.enabled || progress?.finished) return 'The task is turned off.'
  if (!isEventSchedule(task.schedule)) return 'The task has another trigger now.'
  return now > (task.endsAt ?? Infinity) ? "The task's end date has passed." : undefined
}

/** How many more of a task's events can be dealt with now. The rest wait. */
export function roomForEvents(task: Task, progress: Progress | undefined, now: number): number {
  if (whyNoEvents(task, progress, now)) return EVENT_RUNS_AHEAD
  if (!allowsTime(task, now)) return 0
  return Math.max(0, EVENT_RUNS_AHEAD - (progress?.open.length ?? 0))
}

export interface Arrival {
  /** Its id is made of the task and the key, and becomes the run's. */
  event: RunEvent
  /** Why it is recorded and not run. */
  skip?: string
}

/**
 * Makes a run of each event, in order, while the task has room. Returns how many were dealt with,
 * or undefined if the task is gone. Doing it twice changes nothing.
 */
export async function enqueueEvents(
  tx: Transaction,
  taskId: string,
  arrivals: Arrival[],
  now: number,
): Promise<number | undefined> {
  const task = await tx.get('tasks', taskId)
  if (!task) return undefined
  for (const [index, { event, skip }] of arrivals.entries()) {
    if (await tx.get('runs', event.id)) continue
    const progress = await tx.get('progress', taskId)
    if (roomForEvents(task, progress, now) === 0) return index
    const run = newTaskRun(task, { id: event.id, trigger: 'event', ...startedBy(event) }, now)
    tx.put('events', event)
    const reason = skip ?? whyNoEvents(task, progress, now)
    if (reason) await recordSkipped(tx, run, reason, now)
    else await putRun(tx, run, now)
  }
  return arrivals.length
}

export const startedBy = ({ source, summary, at }: NewEvent): Pick<Run, 'event' | 'dueAt'> => ({
  event: { source, summary },
  dueAt: at,
})
