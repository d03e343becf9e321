// What a user does with events: gives a run its input, and looks at the last ones.
import { callHost, type ApiContext, type HostFetch } from '../api/client'
import type { InboxEntry } from '../api/events'
import { INPUT } from '../harness/event-values'
import {
  isEventSchedule,
  type Attachment,
  type NewEvent,
  type RunStatus,
  type Task,
} from '../schema'
import { queries } from '../store/queries'
import { list } from '../store/transact'
import { InputError } from '../util/errors'
import { newId } from '../util/ids'
import { MAX_WEBHOOK_BYTES } from '../util/limits'
import { oneLine } from '../util/text'

export const EVENTS_SHOWN = 20

export interface RunInput {
  text?: string
  raw?: NewEvent['raw']
  attachments?: Attachment[]
  fields?: NewEvent['fields']
}

/** Whether a run with no input would have nothing to work on. */
export const needsInput = ({ schedule, prompt, harnessId }: Task): boolean =>
  isEventSchedule(schedule) ||
  (schedule.kind === 'manual' && (harnessId !== null || !!prompt.match(INPUT)))

/** For a task that events start, the input is a test event of that kind. Undefined if it is empty. */
export function eventOfInput(
  { name, schedule, prompt, command }: Task,
  { text = '', raw, attachments = [], fields = {} }: RunInput,
  now: number,
): NewEvent | undefined {
  if (new TextEncoder().encode(raw ?? text).length > MAX_WEBHOOK_BYTES)
    throw new InputError(
      `The input is too long: the limit is ${MAX_WEBHOOK_BYTES / 1e6} MB. Give it as a file.`,
    )
  const about =
    fields.subject ||
    text.trim() ||
    attachments.map((file) => file.name).join(', ') ||
    Object.keys(fields).join(', ') ||
    (command && (raw ?? text) ? 'Blank input' : '')
  if (!about && schedule.kind === 'manual' && prompt.match(INPUT))
    throw new InputError(`"${name}" needs input: its prompt has {{input}}.`)
  if (!about) return undefined
  const isTest = isEventSchedule(schedule)
  const summary = oneLine(isTest ? `Test: ${about}` : about, 120)
  const source = isTest ? schedule.kind : 'manual'
  return { source, key: newId(), at: now, summary, text, ...(raw && { raw }), fields, attachments }
}

export interface EventLine extends Omit<InboxEntry, 'status'> {
  status: InboxEntry['status'] | RunStatus
  runId: string | null
}

/** Newest first: those that became runs, those that wait, and those that were not accepted. */
export async function lastEvents(
  { store, hostFetch }: ApiContext,
  taskId: string,
): Promise<{ queued: number; events: EventLine[] }> {
  const [inbox, runs] = await Promise.all([
    callHost(hostFetch, 'GET /api/events', { taskId }),
    list(store, queries.runsOfTask(taskId, { reverse: true, limit: EVENTS_SHOWN })),
  ])
  const started = runs.flatMap(
    ({ id: runId, event, dueAt: at, status, error, retries, replay }) => {
      const reason = error?.message ?? (status === 'queued' ? retries.at(-1)?.reason : null) ?? null
      return event && !replay ? { at, status, summary: event.summary, reason, runId } : []
    },
  )
  const events = [...inbox.entries.map((entry) => ({ ...entry, runId: null })), ...started]
  return {
    queued: inbox.waiting + started.filter(({ status }) => status === 'queued').length,
    events: events.sort((a, b) => b.at - a.at).slice(0, EVENTS_SHOWN),
  }
}

/** For an import's preview. A task file holds no secrets. */
export async function hookNotes(
  hostFetch: HostFetch,
  tasks: Pick<Task, 'id' | 'name' | 'schedule'>[],
): Promise<string[]> {
  const notes: string[] = []
  for (const { id: taskId, name } of tasks.filter(({ schedule }) => schedule.kind === 'webhook')) {
    if ((await callHost(hostFetch, 'GET /api/hooks/task', { taskId })).hasSecret) continue
    notes.push(
      `"${name}" needs a secret for its webhook. Make one on its page, or with: zod task secret ${taskId}`,
    )
  }
  return notes
}

/** After a task is deleted: its secret goes, and the events that waited for it. */
export async function forgetEvents({ hostFetch }: ApiContext, task: Task): Promise<void> {
  if (isEventSchedule(task.schedule))
    await callHost(hostFetch, 'POST /api/events/forget', { taskId: task.id })
}
