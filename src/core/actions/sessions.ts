import { removeRun } from '../runs/finish'
import type { Session } from '../schema'
import { queries } from '../store/queries'
import { transact, type AppContext, type Transaction } from '../store/transact'
import { InputError } from '../util/errors'
import { inputProblems } from '../util/limits'
import { oneLine } from '../util/text'

type Change = Partial<
  Pick<
    Session,
    'title' | 'pinned' | 'unread' | 'model' | 'grants' | 'rounds' | 'instructions' | 'skills'
  >
>

export async function updateSession(
  { store, clock }: AppContext,
  id: string,
  change: Change,
): Promise<void> {
  const title = change.title === undefined ? undefined : oneLine(change.title, 200)
  if (title === '') throw new InputError('A session needs a title.', 'title')
  const [problem] = inputProblems('', change)
  if (problem) throw problem
  await transact(store, async (tx) => {
    const session = await tx.get('sessions', id)
    const edited = Object.keys(change).some((key) => key !== 'unread') && { editedAt: clock.now() }
    if (session)
      tx.put('sessions', { ...session, ...change, ...edited, title: title ?? session.title })
  })
}

export async function setCardState(
  { store }: AppContext,
  messageId: string,
  place: string | number,
  state: unknown,
): Promise<void> {
  await transact(store, async (tx) => {
    const message = await tx.get('messages', messageId)
    if (message?.role === 'assistant')
      tx.put('messages', { ...message, cardState: { ...message.cardState, [place]: state } })
  })
}

export function deleteSession({ store }: AppContext, id: string): Promise<void> {
  return transact(store, (tx) => removeSession(tx, id))
}

/** Its chat turns go with it. A task's runs stay, as they account for due times. */
export async function removeSession(tx: Transaction, id: string): Promise<void> {
  // Whoever adds a message also writes the session, so this read guards the scans.
  await tx.get('sessions', id)
  await removeMessages(tx, id, 0)
  for (const run of await tx.scan(queries.runsOfSession(id)))
    if (run.trigger === 'chat') await removeRun(tx, run.id)
  tx.delete('sessions', id)
}

export async function removeMessages(
  tx: Transaction,
  sessionId: string,
  from: number,
): Promise<void> {
  for (const message of await tx.scan(queries.messagesOf(sessionId, { from })))
    tx.delete('messages', message.id)
}
