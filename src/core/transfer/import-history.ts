// The tables of an export that grow with time. They are read and saved in batches.
import { unknownOutcome } from '../agent/tool-step'
import { chatAccess, exceptPermissions } from '../policy/access'
import {
  defaultsOf,
  isOpen,
  SessionSchema,
  type Message,
  type Run,
  type Session,
  type Step,
  type Tables,
} from '../schema'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { read, type Transaction } from '../store/transact'
import { sameValue } from '../util/json'
import type { AccessChange } from './consent'
import type { ExportedTable } from './export'
import type { RowBatch } from './read-export'

/** By session: from which position and how far the file's messages move, so that they follow those written here. */
export type Shifts = Map<string, { from: number; by: number }>

/** `firstNew` has, by session, the lowest position of a message that only the file has. */
export async function shiftsFor(store: Store, firstNew: Map<string, number>): Promise<Shifts> {
  const shifts: Shifts = new Map()
  for (const [id, position] of firstNew) {
    const session = await read(store, 'sessions', id)
    const rival =
      session && (await store.scan(queries.messagesOf(id, { from: position, to: position })))
    if (rival?.length)
      shifts.set(id, { from: position, by: (session?.nextPosition ?? 0) - position })
  }
  return shifts
}

/** How many rows of a batch would be written, and the access that its sessions would gain. */
export async function previewHistory(
  store: Store,
  batch: RowBatch,
  firstNew: Map<string, number>,
): Promise<{ count: number; changes: AccessChange[] }> {
  if (batch.table !== 'sessions') {
    const here = await Promise.all(batch.rows.map(({ id }) => store.get(batch.table, id)))
    for (const [index, { sessionId, position }] of batch.table === 'messages'
      ? batch.rows.entries()
      : [])
      if (!here[index])
        firstNew.set(sessionId, Math.min(position, firstNew.get(sessionId) ?? Infinity))
    return { count: here.filter((row) => !row).length, changes: [] }
  }
  const here = await Promise.all(batch.rows.map(({ id }) => read(store, 'sessions', id)))
  const changes = batch.rows.flatMap((theirs, index): AccessChange[] => {
    const mine = here[index]
    const merged = mine ? mergeSessions(mine, theirs) : theirs
    if (sameValue(merged, mine)) return []
    const before = chatAccess(mine ?? defaultsOf(SessionSchema))
    return [{ id: merged.id, name: merged.title, before, after: chatAccess(merged) }]
  })
  return {
    count: changes.length,
    changes: changes.filter(({ before, after }) => exceptPermissions(after, before).length > 0),
  }
}

/** Sessions are merged. In the other tables, a row that is here already stays. */
export async function putHistory(
  tx: Transaction,
  batch: RowBatch,
  { withhold, shifts }: { withhold(session: Session): Session; shifts: Shifts },
  now: number,
): Promise<void> {
  function shifted(sessionId: string | null, position: number): number {
    const { from = Infinity, by = 0 } = shifts.get(sessionId ?? '') ?? {}
    return position >= from ? position + by : position
  }
  const withShiftedHistory = ({ plan, ...run }: Run): Run => ({
    ...run,
    plan: plan && { ...plan, historyBefore: shifted(run.sessionId, plan.historyBefore) },
  })

  switch (batch.table) {
    case 'sessions':
      return putSessions(tx, batch.rows, withhold)
    case 'messages': {
      const placed = batch.rows.map((message) => ({
        ...message,
        position: shifted(message.sessionId, message.position),
      }))
      return reservePositions(tx, await putNew(tx, 'messages', placed))
    }
    case 'runs':
      return void (await putNew(
        tx,
        'runs',
        batch.rows.map((run) => withoutPendingWork(withShiftedHistory(run), now)),
      ))
    case 'steps':
      return void (await putNew(tx, 'steps', batch.rows.map(withoutApproval)))
    case 'versions':
      return void (await putNew(
        tx,
        'versions',
        batch.rows.map((version) => ({ ...version, imported: true })),
      ))
    default:
      await putNew<ExportedTable>(tx, batch.table, batch.rows)
  }
}

async function putNew<T extends ExportedTable>(
  tx: Transaction,
  table: T,
  rows: Tables[T][],
): Promise<Tables[T][]> {
  const here = await Promise.all(rows.map(({ id }) => tx.get(table, id)))
  const missing = rows.filter((_, index) => !here[index])
  for (const row of missing) tx.put(table, row)
  return missing
}

async function putSessions(
  tx: Transaction,
  sessions: Session[],
  withhold: (session: Session) => Session,
): Promise<void> {
  const here = await Promise.all(sessions.map(({ id }) => tx.get('sessions', id)))
  for (const [index, theirs] of sessions.entries()) {
    const mine = here[index]
    const merged = withhold(mine ? mergeSessions(mine, theirs) : theirs)
    if (!sameValue(merged, mine)) tx.put('sessions', merged)
  }
}

/** A message that came during the export is in the file, but its session's row does not know of it. */
async function reservePositions(tx: Transaction, messages: Message[]): Promise<void> {
  await Promise.all(messages.map(({ sessionId }) => tx.get('sessions', sessionId)))
  for (const { sessionId, position } of messages) {
    const session = await tx.get('sessions', sessionId)
    if (session && session.nextPosition <= position)
      tx.put('sessions', { ...session, nextPosition: position + 1 })
  }
}

export const union = (a: string[], b: string[]): string[] => [...new Set([...a, ...b])]

/** At an equal age only access is taken, so that what one import declined, a second can give. */
function mergeSessions(mine: Session, theirs: Session): Session {
  const newer = theirs.updatedAt > mine.updatedAt ? theirs : mine
  const editedLater = (theirs.editedAt ?? 0) - (mine.editedAt ?? 0)
  const { title, pinned, model, grants, editedAt } =
    editedLater === 0 ? newer : editedLater > 0 ? theirs : mine
  return {
    ...{ ...newer, title, pinned, model, editedAt },
    grants: editedLater === 0 ? union(mine.grants, theirs.grants) : grants,
    nextPosition: Math.max(mine.nextPosition, theirs.nextPosition),
    typedHosts: union(mine.typedHosts, theirs.typedHosts),
  }
}

/** The exported profile may have gone on with its unfinished work, so it must not go on here too. */
function withoutPendingWork({ webhook, ...run }: Run, now: number): Run {
  if (!isOpen(run.status)) return webhook?.state === 'pending' ? run : { ...run, webhook }
  const error = { message: 'It was unfinished when the profile was exported.' }
  const idle = { readyAt: null, waiting: null, leaseId: null }
  return { ...run, ...idle, status: 'cancelled', finishedAt: now, error }
}

/** An approval in a file is not the user's. If the run is retried, its unfinished calls ask again. */
function withoutApproval(step: Step): Step {
  if (step.type !== 'tool' || step.state === 'finished') return step
  const { key: stepKey, label: name, call } = step
  const question =
    step.state === 'intended' || step.ask.kind === 'unknown' ? unknownOutcome(name) : step.ask
  return {
    ...step,
    state: 'asked',
    allowed: [],
    ask: { ...question, stepKey, name, arguments: call.arguments },
  }
}
