import type { Notice } from '../../schema'
import type { Destination } from '../../schema/destination'
import type { Store } from '../../store/port'
import { queries } from '../../store/queries'
import { transact, type Transaction } from '../../store/transact'
import { newId } from '../../util/ids'
import { oneLine } from '../../util/text'
import type { Alert } from '.'

/** A system notification. Main, the worker or the daemon's log shows it, with `takeNotices`. */
export function putNotice(tx: Transaction, alert: Alert, now: number): void {
  const { kind, title, body, run, link } = alert
  tx.put('notices', {
    ...{ id: newId(), createdAt: now, kind, title, body: oneLine(body, 300) },
    runId: run?.id ?? null,
    ...(link ?? { sessionId: run?.sessionId ?? null, messageId: run?.messageId ?? null }),
  })
}

/** Taking a notice deletes it, so of several runners only one shows it. */
export function takeNotices(store: Store): Promise<Notice[]> {
  return transact(store, async (tx) => {
    const found = await tx.scan(queries.notices({ limit: 500 }))
    const notices = await Promise.all(found.map(({ id }) => tx.get('notices', id)))
    for (const { id } of found) tx.delete('notices', id)
    return notices.filter((notice) => notice !== undefined)
  })
}

export interface Announcement {
  title: string
  body: string
  destination: Destination
}

/** From this many at once, one summary is shown instead. */
const BURST = 3

const OUTCOMES: [Notice['kind'], string][] = [
  ['waiting', 'waiting for you'],
  ['failed', 'failed'],
  ['done', 'finished'],
]

export function destinationOf(of: Pick<Notice, 'runId' | 'sessionId' | 'messageId'>): Destination {
  const { runId, sessionId, messageId } = of
  if (sessionId && messageId) return { page: 'chat', sessionId, messageId }
  return runId ? { drawer: 'run', runId } : { page: 'activity' }
}

export function announcementsOf(notices: Notice[]): Announcement[] {
  // A reminder or a message is the whole point of its task, so a summary must not swallow it.
  const outcomes = notices.filter(({ kind }) => OUTCOMES.some(([outcome]) => outcome === kind))
  if (outcomes.length < BURST) return notices.map(single)
  return [summary(outcomes), ...notices.filter((notice) => !outcomes.includes(notice)).map(single)]
}

function single(notice: Notice): Announcement {
  return {
    title: oneLine(notice.title, 80),
    body: oneLine(notice.body, 240),
    destination: notice.kind === 'waiting' ? { page: 'inbox' } : destinationOf(notice),
  }
}

function summary(notices: Notice[]): Announcement {
  const counts = OUTCOMES.flatMap(([outcome, words]) => {
    const count = notices.filter(({ kind }) => kind === outcome).length
    return count > 0 ? [`${count} ${words}`] : []
  })
  return {
    title: `${notices.length} runs: ${counts.join(', ')}`,
    body: oneLine([...new Set(notices.map(({ title }) => title))].join(', '), 240),
    destination: { page: notices.some(({ kind }) => kind === 'waiting') ? 'inbox' : 'activity' },
  }
}
