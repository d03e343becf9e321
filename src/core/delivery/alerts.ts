import type { Transaction } from '../store/transact'
import { newId } from '../util/ids'
import { announce, type Alert } from './channels'
import { append, newSession } from './sessions'

export const ALERTS_SESSION = 'alerts'

/**
 * Tells the user of trouble that belongs to no run. A notification can be missed or turned off, so
 * the alert is also a message in the session "Alerts".
 */
export async function raiseAlert(
  tx: Transaction,
  alert: Pick<Alert, 'title' | 'body' | 'task' | 'message' | 'failingChannel'>,
  now: number,
): Promise<void> {
  const session =
    (await tx.get('sessions', ALERTS_SESSION)) ??
    newSession({ id: ALERTS_SESSION, title: 'Alerts' }, now)
  const messageId = newId()
  const text = `${alert.title}: ${alert.body}`
  append(tx, session, [{ id: messageId, role: 'assistant', text, report: null }], now)
  const link = { sessionId: session.id, messageId }
  const message = { kind: 'alert' as const, ...alert.message }
  await announce(tx, { ...alert, kind: 'message', link, message }, now)
}
