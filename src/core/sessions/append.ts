import { newId } from '../ids'
import type { AssistantMessage, Session, UserMessage } from '../records'
import type { Transaction } from '../store/transact'

type Placed = 'sessionId' | 'position' | 'createdAt'
export type NewMessage = Omit<UserMessage, Placed> | Omit<AssistantMessage, Placed>

export function newSession(given: Pick<Session, 'title'> & Partial<Session>, now: number): Session {
  return {
    id: newId(),
    createdAt: now,
    updatedAt: now,
    taskId: null,
    pinned: false,
    unread: false,
    written: false,
    model: null,
    grants: [],
    typedHosts: [],
    nextPosition: 0,
    ...given,
  }
}

/** Writes the messages and the session, which is unread when the last word is the assistant's. */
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
