import { newId } from '../ids'
import type { Notice } from '../records'
import type { Store } from '../store/port'
import { transact, type Transaction } from '../store/transact'
import { oneLine } from '../text'

export function addNotice(
  tx: Transaction,
  given: Pick<Notice, 'kind' | 'title' | 'body'> & Partial<Notice>,
  now: number,
): void {
  const notice = {
    id: newId(),
    createdAt: now,
    runId: null,
    sessionId: null,
    messageId: null,
    ...given,
  }
  tx.put('notices', { ...notice, body: oneLine(notice.body, 300) })
}

/** Taking a notice deletes it, so of several runners only one shows it. */
export function takeNotices(store: Store): Promise<Notice[]> {
  return transact(store, async (tx) => {
    const found = await tx.scan({ table: 'notices', index: 'created', limit: 500 })
    const notices = await Promise.all(found.map(({ id }) => tx.get('notices', id)))
    for (const { id } of found) tx.delete('notices', id)
    return notices.filter((notice) => notice !== undefined)
  })
}
