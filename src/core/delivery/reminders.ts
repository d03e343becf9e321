import type { Transaction } from '../store/transact'
import { newId } from '../util/ids'
import { MIN_INTERVAL_MS } from '../util/limits'
import { announce } from './channels'
import { append, newSession } from './sessions'

/** The session for reminders whose timer has no session. */
const REMINDERS = 'reminders'

/** A timer that is due gives a message and a notice, once however many times it was missed. */
export async function fireTimer(tx: Transaction, id: string, now: number): Promise<void> {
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
  const link = { sessionId, messageId: message.id }
  announce(tx, { kind: 'reminder', title: 'Reminder', body: timer.message, link }, now)

  if (timer.everyMs === null) return tx.delete('timers', id)
  const { dueAt } = timer
  const everyMs = Math.max(timer.everyMs, MIN_INTERVAL_MS)
  tx.put('timers', {
    ...timer,
    sessionId,
    dueAt: dueAt + (Math.floor((now - dueAt) / everyMs) + 1) * everyMs,
  })
}
