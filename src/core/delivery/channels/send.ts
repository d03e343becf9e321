import type { SendRequest, SendResult } from '../../api/channels'
import type { HostTools } from '../../api/tools'
import {
  taskOfWebhook,
  type Channel,
  type ChannelMessage,
  type Outgoing,
  type SendQueue,
  type Task,
} from '../../schema'
import type { Store } from '../../store/port'
import { queries } from '../../store/queries'
import {
  DUE_BATCH,
  list,
  transact,
  type AppContext,
  type Due,
  type Transaction,
} from '../../store/transact'
import { CLOCK_SLACK_MS, DAY_MS, HOUR_MS, MINUTE_MS, type Clock } from '../../util/clock'
import { messageOf } from '../../util/errors'
import { plural } from '../../util/format'
import { newId } from '../../util/ids'
import { raiseAlert } from '../alerts'
import { dropQueue, MAX_QUEUED, putOutgoing, receiptIdOf, waiting } from './queue'
import { quietUntil } from './quiet-hours'

const FIRST_BACKOFFS_MS = [5_000, 15_000, 30_000, MINUTE_MS, 2 * MINUTE_MS]
const BACKOFF_MS = 5 * MINUTE_MS
// Attempts are counted, not timed, so that neither a sleep nor a wrong clock uses them up.
const ATTEMPTS_TO_REPORT = (2 * HOUR_MS) / BACKOFF_MS
const ATTEMPTS_TO_GIVE_UP = (3 * DAY_MS) / BACKOFF_MS
/** An attempt holds its queue against other runners. After a crash, the hold ends this soon. */
const HOLD_MS = 15_000
const RENEW_MS = 5_000
/** With these, a hold lasts a minute, which is longer than a part may take. */
const MAX_RENEWALS = 9

interface SendContext extends AppContext {
  hostTools: HostTools
}

/** A channel, or a task's webhook. */
interface Target extends Pick<Channel, 'kind' | 'setup'> {
  label: string
  task?: Task
}

interface Attempt {
  id: string
  outgoingId: string
  target: Target
  request: SendRequest
}

const isDue = ({ nextAt, setAt }: SendQueue, now: number): boolean =>
  nextAt !== null && (nextAt <= now || setAt > now + CLOCK_SLACK_MS)

/** The index has only the queues with something to send, so this usually reads no row. */
export async function findDueQueues(store: Store, now: number): Promise<Due> {
  const queues = await list(store, queries.queuesByDueTime({ limit: DUE_BATCH }))
  const ids = queues.filter((queue) => isDue(queue, now)).map(({ id }) => id)
  return { ids, nextAt: queues[0]?.nextAt ?? Infinity }
}

/**
 * Sends a channel's messages in order, a part at a time, until it has to wait or `goesOn` is false.
 * Does nothing if another runner is at it.
 */
export async function sendQueue(
  { store, clock, hostTools }: SendContext,
  channelId: string,
  goesOn: () => boolean,
): Promise<void> {
  while (goesOn()) {
    const attempt = await transact(store, (tx) => beginAttempt(tx, channelId, clock))
    if (!attempt) return
    if (attempt === 'skipped') continue
    const stopRenewing = keepHold({ store, clock }, attempt)
    const result = await hostTools
      .sendMessage(attempt.request)
      .catch((cause: unknown) => ({ error: messageOf(cause), retry: true }))
    stopRenewing()
    await transact(store, (tx) => endAttempt(tx, attempt, result, clock.now()))
  }
}

const heldFor = (attemptId: string, queue: SendQueue, now: number): SendQueue => ({
  ...waiting(queue, now, { at: now + HOLD_MS, waitsFor: 'attempt' }),
  attemptId,
})

/** Renews an attempt's hold until the function that it returns is called. */
function keepHold({ store, clock }: AppContext, { id, request }: Attempt): () => void {
  let renewals = 0
  let cancel = clock.after(RENEW_MS, renew)
  function renew(): void {
    if (++renewals < MAX_RENEWALS) cancel = clock.after(RENEW_MS, renew)
    // If the store stays down, the commit that ends the attempt reports it.
    transact(store, async (tx) => {
      const queue = await tx.get('queues', request.channelId)
      if (queue?.attemptId === id) tx.put('queues', heldFor(id, queue, clock.now()))
    }).catch(() => undefined)
  }
  return () => cancel()
}

async function beginAttempt(
  tx: Transaction,
  channelId: string,
  clock: Clock,
): Promise<Attempt | 'skipped' | undefined> {
  let queue = await tx.get('queues', channelId)
  // The clock is read after the row, or another runner's attempt would seem to lie in the future.
  const now = clock.now()
  if (!queue || !isDue(queue, now)) return undefined
  const target = await findTarget(tx, channelId)
  if (!target) {
    const what = taskOfWebhook(channelId) === undefined ? 'channel' : 'webhook'
    return void (await dropQueue(tx, channelId, `The ${what} was removed.`, now))
  }
  if (queue.overflow === 'new') {
    const body = `${MAX_QUEUED} messages are waiting, so each new one pushes out the oldest. The results stay in Activity.`
    await report(tx, channelId, target, { title: `${target.label} has a full queue`, body }, now)
    queue = { ...queue, overflow: 'reported' }
  }
  if (target.setup) return void tx.put('queues', { ...waiting(queue, now), nextAt: null })

  // A program that takes JSON does not sleep.
  const hours = target.kind === 'json' ? null : (await tx.get('settings', 'app'))?.quietHours
  const quietEnd = quietUntil(hours ?? null, now)
  const sendable = quietEnd === undefined ? queries.pendingOutgoing : queries.urgentOutgoing
  const [next] = await tx.scan(sendable(channelId, { limit: 1 }))
  if (!next) {
    const held = quietEnd && waiting(queue, now, { at: quietEnd, waitsFor: 'quiet-hours' })
    return void tx.put('queues', held || waiting({ ...queue, length: 0 }, now))
  }
  const message = await withOpenAsks(tx, next)
  if (!message) {
    await putOutgoing(tx, { ...next, state: 'skipped', error: undefined }, now)
    tx.put('queues', waiting(shorter(queue), now))
    return 'skipped'
  }

  const id = newId()
  await putOutgoing(tx, { ...next, message, attempts: next.attempts + 1 }, now)
  tx.put('queues', heldFor(id, queue, now))
  const request = { channelId, kind: target.kind, message, part: next.partsSent }
  return { id, outgoingId: next.id, target, request }
}

async function findTarget(tx: Transaction, channelId: string): Promise<Target | undefined> {
  const taskId = taskOfWebhook(channelId)
  if (taskId === undefined) {
    const channel = await tx.get('channels', channelId)
    return channel && { ...channel, label: `The channel "${channel.name}"` }
  }
  const task = await tx.get('tasks', taskId)
  if (!task?.webhook) return undefined
  return { kind: task.webhook.format, label: `The webhook of "${task.name}"`, task }
}

/** An approval without the questions that have been answered since. Undefined if none is left. */
async function withOpenAsks(
  tx: Transaction,
  { message, partsSent }: Outgoing,
): Promise<ChannelMessage | undefined> {
  if (message.kind !== 'waiting') return message
  const wait = (await tx.get('runs', message.runId ?? ''))?.waiting
  if (!wait || wait.id !== message.waitId) return undefined
  // Once a part has gone, fewer questions would move the others to other parts.
  return partsSent > 0 ? message : { ...message, asks: wait.asks }
}

const shorter = ({ length, overflow, ...queue }: SendQueue): SendQueue => ({
  ...queue,
  length: length - 1,
  ...(length > 1 && { overflow }),
})

async function endAttempt(
  tx: Transaction,
  attempt: Attempt,
  result: SendResult,
  now: number,
): Promise<void> {
  const { channelId, message } = attempt.request
  const queue = await tx.get('queues', channelId)
  // Another runner has taken over, or the channel was removed.
  if (queue?.attemptId !== attempt.id) return
  const row = await tx.get('outgoing', attempt.outgoingId)
  if (row?.state !== 'pending') return tx.put('queues', waiting(queue, now))
  if ('error' in result) return recordFailure(tx, attempt.target, queue, row, result, now)

  if (result.receipt !== undefined) {
    const { kind, taskId, runId, sessionId } = message
    const id = receiptIdOf(channelId, result.receipt)
    tx.put('receipts', { id, channelId, kind, taskId, runId, sessionId, createdAt: now })
  }
  const sent = { ...row, partsSent: row.partsSent + 1, error: undefined }
  const isWhole = sent.partsSent >= result.parts
  await putOutgoing(tx, isWhole ? { ...sent, state: 'sent' } : { ...sent, attempts: 0 }, now)
  const working = { ...queue, failure: undefined, lastSentAt: now }
  tx.put('queues', waiting(isWhole ? shorter(working) : working, now))
}

async function recordFailure(
  tx: Transaction,
  target: Target,
  queue: SendQueue,
  row: Outgoing,
  { error, retry, retryAfterMs = 0 }: Extract<SendResult, { error: string }>,
  now: number,
): Promise<void> {
  const isFinal = !retry || row.attempts >= ATTEMPTS_TO_GIVE_UP
  const wasReported = queue.failure?.reported ?? false
  // If a refused alert caused another, channels could go on reporting each other.
  const isLoss = isFinal && row.message.kind !== 'alert'
  const reported = wasReported || isLoss || row.attempts >= ATTEMPTS_TO_REPORT
  const failing = { ...queue, failure: { error, since: queue.failure?.since ?? now, reported } }
  const backoffMs = FIRST_BACKOFFS_MS[row.attempts - 1] ?? BACKOFF_MS
  const at = now + Math.max(backoffMs, Math.min(retryAfterMs, DAY_MS))
  await putOutgoing(tx, { ...row, state: isFinal ? 'failed' : 'pending', error }, now)
  tx.put(
    'queues',
    isFinal ? waiting(shorter(failing), now) : waiting(failing, now, { at, waitsFor: 'retry' }),
  )
  if (!reported || wasReported) return
  const outcome = isFinal
    ? 'A message was not sent. Zod still tries each new one.'
    : `Zod keeps trying, with ${plural(queue.length, 'message')} waiting.`
  const alert = { title: `${target.label} is failing`, body: `${error} ${outcome}` }
  await report(tx, queue.id, target, alert, now)
}

const report = (
  tx: Transaction,
  channelId: string,
  { task }: Target,
  alert: { title: string; body: string },
  now: number,
): Promise<void> => raiseAlert(tx, { ...alert, task, failingChannel: channelId }, now)
