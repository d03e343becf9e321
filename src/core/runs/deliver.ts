import type { Run, Session, Step, Task } from '../records'
import { append, newSession, type NewMessage } from '../sessions/append'
import type { Transaction } from '../store/transact'
import { targetSession } from './plan'
import { reportOf } from './report'

/** Writes an ended run's messages to its session, and returns the run with its place there. */
export async function deliver(
  tx: Transaction,
  ended: Run,
  task: Task | undefined,
  steps: Step[],
  now: number,
): Promise<Run> {
  const known = ended.sessionId === null ? undefined : await tx.get('sessions', ended.sessionId)
  const place = known ? { session: known, notes: [] } : task && (await findPlace(tx, task, now))
  if (!place) return ended

  const run: Run = {
    ...ended,
    sessionId: place.session.id,
    messageId: `${ended.id}-reply`,
    notes: [...ended.notes, ...place.notes],
  }
  const messages: NewMessage[] = []
  // A retried run has delivered its prompt already.
  const promptId = `${run.id}-prompt`
  if (task && !(await tx.get('messages', promptId))) {
    const text = run.plan?.prompt ?? task.prompt
    messages.push({ id: promptId, role: 'user', origin: 'task', text, attachments: [] })
  }
  messages.push({
    id: `${run.id}-reply`,
    role: 'assistant',
    text: run.reply,
    report: reportOf(run, steps),
  })
  append(tx, place.session, messages, now)
  return run
}

async function findPlace(
  tx: Transaction,
  task: Task,
  now: number,
): Promise<{ session: Session; notes: string[] }> {
  const progress = await tx.get('progress', task.id)
  const target = await targetSession(tx, task, progress)
  if (target) return { session: target, notes: [] }

  const session = newSession({ title: task.name, taskId: task.id, model: task.model }, now)
  if (task.delivery.kind === 'new' || !progress) return { session, notes: [] }
  tx.put('progress', { ...progress, keptSessionId: session.id })
  const lost = task.delivery.kind === 'existing' || progress.keptSessionId !== null
  return {
    session,
    notes: lost ? ["The task's session was deleted, so it has made a new one."] : [],
  }
}
