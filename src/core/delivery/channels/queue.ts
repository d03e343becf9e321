// Each channel has a queue of outgoing messages. This file changes queues, and send.ts empties them.
import {
  taskOfWebhook,
  type ChannelMessage,
  type Outgoing,
  type Receipt,
  type SendQueue,
} from '../../schema'
import { queries } from '../../store/queries'
import { DUE_BATCH, type Transaction } from '../../store/transact'
import { newId } from '../../util/ids'

export const MAX_QUEUED = 1_000

const QUEUE_FULL = 'The queue was full, and this was its oldest message.'

export const outgoingIdOf = (channelId: string, key: string): string => `${channelId}:${key}`

/** Adds a message to the end of a channel's queue. Call it in the commit that causes the message. */
export async function enqueue(
  tx: Transaction,
  channelId: string,
  message: ChannelMessage,
  { urgent = false, attempts = 0 },
  now: number,
): Promise<void> {
  const saved = await tx.get('queues', channelId)
  let queue = saved ?? { id: channelId, length: 0, nextPosition: 0, nextAt: null, setAt: now }
  if (queue.length >= MAX_QUEUED) queue = await dropOldest(tx, queue, now)
  const { length, nextPosition: position, waitsFor } = queue
  const id = outgoingIdOf(channelId, message.key)
  await putOutgoing(
    tx,
    { id, channelId, position, message, urgent, state: 'pending', partsSent: 0, attempts },
    now,
  )
  const longer = { ...queue, length: length + 1, nextPosition: position + 1 }
  tx.put('queues', waitsFor === 'attempt' || waitsFor === 'retry' ? longer : waiting(longer, now))
}

/** Answers the user in the channel that they wrote in. Quiet hours do not hold it. */
export function enqueueReply(
  tx: Transaction,
  channelId: string,
  reply: Pick<ChannelMessage, 'text'> & Partial<ChannelMessage>,
  now: number,
): Promise<void> {
  const blank = { key: newId(), kind: 'reply', title: '', format: 'plain', createdAt: now } as const
  return enqueue(tx, channelId, { ...blank, ...reply }, { urgent: true }, now)
}

/** So that the run shows why its message went nowhere. */
export function recordMissingChannel(
  tx: Transaction,
  channelId: string,
  message: ChannelMessage,
  now: number,
): Promise<void> {
  const id = outgoingIdOf(channelId, message.key)
  const untried = { position: 0, urgent: false, partsSent: 0, attempts: 0 }
  const error = 'There is no such channel.'
  return putOutgoing(tx, { id, channelId, message, ...untried, state: 'failed', error }, now)
}

async function dropOldest(tx: Transaction, queue: SendQueue, now: number): Promise<SendQueue> {
  // A scan does not see what this commit has dropped already.
  for (const { id } of await tx.scan(queries.pendingOutgoing(queue.id, { limit: DUE_BATCH }))) {
    const oldest = await tx.get('outgoing', id)
    if (oldest?.state !== 'pending' || oldest.message.kind === 'waiting') continue
    await putOutgoing(tx, { ...oldest, state: 'failed', error: QUEUE_FULL }, now)
    return { ...queue, length: queue.length - 1, overflow: queue.overflow ?? 'new' }
  }
  return queue
}

/** The queue, due at once or at `until.at`. */
export function waiting(
  { waitsFor, attemptId, ...queue }: SendQueue,
  now: number,
  until?: { at: number; waitsFor: SendQueue['waitsFor'] },
): SendQueue {
  const nextAt = queue.length > 0 ? (until?.at ?? now) : null
  return { ...queue, nextAt, setAt: now, ...(until && { waitsFor: until.waitsFor }) }
}

/** Makes a queue due, because what it was waiting for may be over. */
export async function wakeQueue(tx: Transaction, channelId: string, now: number): Promise<void> {
  const queue = await tx.get('queues', channelId)
  if (queue && queue.length > 0 && queue.waitsFor !== 'attempt')
    tx.put('queues', waiting(queue, now))
}

/** Fails all that a channel has not sent, and deletes its queue. Returns how many that were. */
export async function dropQueue(
  tx: Transaction,
  channelId: string,
  error: string,
  now: number,
): Promise<number> {
  if (!(await tx.get('queues', channelId))) return 0
  const pending = await tx.scan(queries.pendingOutgoing(channelId))
  for (const row of pending) await putOutgoing(tx, { ...row, state: 'failed', error }, now)
  tx.delete('queues', channelId)
  return pending.length
}

/** Also copies the state of a result's post to its run, where scripts read it as `webhook`. */
export async function putOutgoing(tx: Transaction, row: Outgoing, now: number): Promise<void> {
  const { channelId, message, state, attempts, error } = row
  const { asks, notes, ...summary } = message
  tx.put('outgoing', state === 'pending' ? row : { ...row, message: { ...summary, text: '' } })

  const run = taskOfWebhook(channelId) && message.runId && (await tx.get('runs', message.runId))
  if (!run || run.finishedAt === null || state === 'skipped') return
  if (message.key === keyOf(run.id, run.finishedAt))
    tx.put('runs', { ...run, webhook: { state, attempts, nextAt: now, ...(error && { error }) } })
}

/** A retried run ends a second time, with a result and a key of its own. */
export const keyOf = (id: string, at: number): string => `${id}-${at.toString(36)}`

export const receiptIdOf = (channelId: string, receipt: string): string => `${channelId}:${receipt}`

/** What the message was about that a service knows by this id. */
export const findReceipt = (
  tx: Transaction,
  channelId: string,
  receipt: string,
): Promise<Receipt | undefined> => tx.get('receipts', receiptIdOf(channelId, receipt))
