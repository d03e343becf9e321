import { newId } from '../util/ids'
import { addNotice } from './channels/notification'
import { append, newSession } from './sessions'
import type { Transaction } from '../store/transact'

/** The one session of all timers that have none of their own. */
const REMINDERS = 'reminders'

/** A timer that is due gives a message and a notice, once however many times it was missed. */
export async function ringTimer(tx: Transaction, id: string, now: number): Promise<void> {
  const timer = await tx.get('timers', id)
  if (!timer || timer.dueAt > now) return
  const home =
    (await tx.get('sessions', timer.sessionId ?? REMINDERS)) ??
    (await tx.get('sessions', REMINDERS)) ??
    newSession({ id: REMINDERS, title: 'Reminders' }, now)
  const message = {
    id: newId(),
    role: 'assistant',
    text: `Reminder: ${timer.message}`,
    report: null,
  } as const
  const { id: sessionId } = append(tx, home, [message], now)
  addNotice(
    tx,
    { kind: 'reminder', title: 'Reminder', body: timer.message, sessionId, messageId: message.id },
    now,
  )

  const { dueAt, everyMs } = timer
  if (everyMs === null) return tx.delete('timers', id)
  tx.put('timers', {
    ...timer,
    sessionId,
    dueAt: dueAt + (Math.floor((now - dueAt) / everyMs) + 1) * everyMs,
  })
}
