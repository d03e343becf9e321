import { eventText } from '../harness/event-values'
import {
  defaultsOf,
  SessionSchema,
  type AssistantMessage,
  type Attachment,
  type Progress,
  type Run,
  type RunReport,
  type Session,
  type Task,
  type UserMessage,
} from '../schema'
import type { Transaction } from '../store/transact'
import { newId } from '../util/ids'
import { clip } from '../util/text'

const EXCERPT_LENGTH = 2_000

type Placed = 'sessionId' | 'position' | 'createdAt'
export type NewMessage = Omit<UserMessage, Placed> | Omit<AssistantMessage, Placed>

export function newSession(given: Pick<Session, 'title'> & Partial<Session>, now: number): Session {
  return { ...defaultsOf(SessionSchema), id: newId(), createdAt: now, updatedAt: now, ...given }
}

/**
 * Writes the messages and the session, which becomes unread if the last message is the assistant's.
 */
export function append(
  tx: Transaction,
  session: Session,
  messages: NewMessage[],
  now: number,
): Session {
  let position = session.nextPosition
  for (const message of messages)
    tx.put('messages', { ...message, sessionId: session.id, position: position++, createdAt: now })
  const unread = messages.at(-1)?.role === 'assistant'
  const updated = { ...session, nextPosition: position, updatedAt: now, unread }
  tx.put('sessions', updated)
  return updated
}

/** Writes an ended run's messages to its session, and returns the run linked to them. */
export async function deliverToSession(
  tx: Transaction,
  ended: Run,
  task: Task | undefined,
  report: RunReport,
  now: number,
): Promise<Run> {
  const known = ended.sessionId === null ? undefined : await tx.get('sessions', ended.sessionId)
  const target = known
    ? { session: known, notes: [] }
    : task && (await findOrCreateSession(tx, task, now))
  if (!target) return ended

  const run: Run = {
    ...ended,
    sessionId: target.session.id,
    messageId: `${ended.id}-reply`,
    notes: [...ended.notes, ...target.notes],
  }
  const messages: NewMessage[] = []
  // A retried run has delivered its prompt already.
  const promptId = `${run.id}-prompt`
  if (task && !(run.retried && (await tx.get('messages', promptId)))) {
    const text = run.plan?.command ?? run.plan?.prompt ?? task.command ?? task.prompt
    messages.push({
      id: promptId,
      role: 'user',
      origin: 'task',
      text: text || task.name,
      attachments: await eventExcerpt(tx, run),
    })
  }
  messages.push({
    id: `${run.id}-reply`,
    role: 'assistant',
    text: run.reply,
    report: { ...report, notes: run.notes },
  })
  append(tx, target.session, messages, now)
  return run
}

/** Shows what the run was about, also to a follow-up. It is short, as later runs may get it as history. */
async function eventExcerpt(tx: Transaction, run: Run): Promise<Attachment[]> {
  const event = run.event && (await tx.get('events', run.id))
  if (!event) return []
  const files = event.attachments.map((file) => (file.kind === 'text' ? file.text : file.name))
  const text = clip([eventText(event), ...files].filter(Boolean).join('\n\n'), EXCERPT_LENGTH)
  return [{ kind: 'text', name: event.summary, text }]
}

async function findOrCreateSession(
  tx: Transaction,
  task: Task,
  now: number,
): Promise<{ session: Session; notes: string[] }> {
  const progress = await tx.get('progress', task.id)
  const existing = await targetSession(tx, task, progress)
  if (existing) return { session: existing, notes: [] }

  const { id, name, model, instructions, skills } = task
  const session = newSession({ title: name, taskId: id, model, instructions, skills }, now)
  if (task.delivery.kind === 'new' || !progress) return { session, notes: [] }
  tx.put('progress', { ...progress, keptSessionId: session.id })
  const lost = task.delivery.kind === 'existing' || progress.keptSessionId !== null
  return {
    session,
    notes: lost ? ["The task's session was deleted, so it has made a new one."] : [],
  }
}

/**
 * The existing session that a task delivers to. If the chosen one was deleted, the kept one
 * replaces it.
 */
export async function targetSession(
  tx: Transaction,
  { delivery }: Task,
  progress: Progress | undefined,
): Promise<Session | undefined> {
  if (delivery.kind === 'new') return undefined
  const chosen = delivery.kind === 'existing' && (await tx.get('sessions', delivery.sessionId))
  if (chosen) return chosen
  return progress?.keptSessionId ? tx.get('sessions', progress.keptSessionId) : undefined
}
