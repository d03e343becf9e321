import type { WebhookPost } from '../../api/types'
import { plainText } from '../../reply/plain'
import type { Run, Tables } from '../../schema'
import type { Scan, Store } from '../../store/port'
import { queries } from '../../store/queries'
import {
  DUE_BATCH,
  findDue,
  list,
  transact,
  type Due,
  type Transaction,
} from '../../store/transact'
import { CLOCK_SLACK_MS, HOUR_MS, MINUTE_MS, type Clock } from '../../util/clock'
import { messageOf } from '../../util/errors'
import type { Channel, Sender, SenderContext } from './channel'

const BACKOFFS_MS = [5_000, 30_000, 2 * MINUTE_MS, 10 * MINUTE_MS, HOUR_MS]
/** No other runner tries while this one may still be posting. */
const ATTEMPT_MS = MINUTE_MS

type Attempts = NonNullable<Run['webhook']>

/** Rows that each hold one post. */
interface Outbox<T extends 'runs' | 'progress'> {
  /** By the time of the next attempt. */
  pending: Scan<T>
  attemptsOf(row: Tables[T]): Attempts | undefined
  withAttempts(row: Tables[T], webhook: Attempts): Tables[T]
  postOf(row: Tables[T]): { taskId: string; id: string; status: string; text: string; at: number }
}

const results: Outbox<'runs'> = {
  pending: queries.runsWithPendingWebhook(),
  attemptsOf: (run) => run.webhook,
  withAttempts: (run, webhook) => ({ ...run, webhook }),
  postOf: (run) => ({
    ...{ taskId: run.taskId ?? '', id: run.id, status: run.status },
    ...{ text: textOf(run), at: run.finishedAt ?? run.dueAt },
  }),
}

const alerts: Outbox<'progress'> = {
  pending: queries.progressWithPendingAlertPost(),
  attemptsOf: ({ alertPost }) => alertPost?.webhook,
  withAttempts: (row, webhook) => ({
    ...row,
    alertPost: row.alertPost && { ...row.alertPost, webhook },
  }),
  postOf: ({ id, alertPost }) => ({
    ...{ taskId: id, id: `${id}-silent`, status: 'silent' },
    ...{ text: alertPost?.text ?? '', at: alertPost?.at ?? 0 },
  }),
}

const firstAttempt = (now: number): Attempts => ({ state: 'pending', attempts: 0, nextAt: now })

/** Posts a task's results. Its queue is the `webhook` field of each run. */
export const webhookChannel: Channel = {
  enqueue(tx, { kind, run, task }, now) {
    if (run && task?.webhook && (kind === 'done' || kind === 'failed'))
      tx.put('runs', { ...run, webhook: firstAttempt(now) })
  },
  sender: senderOf(results),
}

/** Posts a task's alerts of silence to the same address. They have no run, so they wait in its progress. */
export const silenceWebhookChannel: Channel = {
  enqueue(tx, { body, task, silent }, now) {
    if (silent && task?.webhook)
      tx.put('progress', {
        ...silent,
        alertPost: { at: now, text: body, webhook: firstAttempt(now) },
      })
  },
  sender: senderOf(alerts),
}

/** An attempt that is further away than its backoff is due too: the clock was set back. */
function isDue(webhook: Attempts | undefined, now: number): webhook is Attempts {
  if (webhook?.state !== 'pending') return false
  const longestWaitMs = Math.max(BACKOFFS_MS[webhook.attempts - 1] ?? 0, ATTEMPT_MS)
  return webhook.nextAt <= now || webhook.nextAt > now + longestWaitMs + CLOCK_SLACK_MS
}

function senderOf<T extends 'runs' | 'progress'>(outbox: Outbox<T>): Sender {
  const { pending, attemptsOf, withAttempts, postOf } = outbox
  const { table } = pending

  /** A retried run ends a second time, with a result of its own. */
  function keyOf(row: Tables[T]): string {
    const { id, at } = postOf(row)
    return `${id}-${at.toString(36)}`
  }

  async function findDuePosts(store: Store, now: number): Promise<Due> {
    const due = await findDue(store, pending, (row) => attemptsOf(row)?.nextAt, now)
    if (due.nextAt === Infinity) return due
    const later = await list(store, { ...pending, from: now + ATTEMPT_MS, limit: DUE_BATCH })
    const rewound = later.filter((row) => isDue(attemptsOf(row), now)).map(({ id }) => id)
    return { ...due, ids: [...due.ids, ...rewound] }
  }

  async function takeAttempt(
    tx: Transaction,
    rowId: string,
    clock: Clock,
  ): Promise<WebhookPost | undefined> {
    const row = await tx.get(table, rowId)
    // The clock is read after the row, or another runner's attempt would seem to lie too far ahead.
    const now = clock.now()
    const webhook = row && attemptsOf(row)
    if (!row || !isDue(webhook, now)) return undefined
    const { taskId, id, status, text, at } = postOf(row)
    const task = await tx.get('tasks', taskId)
    if (!task?.webhook) {
      tx.put(
        table,
        withAttempts(row, { ...webhook, state: 'failed', error: 'The webhook was removed.' }),
      )
      return undefined
    }
    tx.put(
      table,
      withAttempts(row, { ...webhook, attempts: webhook.attempts + 1, nextAt: now + ATTEMPT_MS }),
    )
    return {
      taskId,
      format: task.webhook.format,
      idempotencyKey: keyOf(row),
      run: { id, task: task.name, status, text, finishedAt: new Date(at).toISOString() },
    }
  }

  async function send({ store, clock, hostTools }: SenderContext, rowId: string): Promise<void> {
    const post = await transact(store, (tx) => takeAttempt(tx, rowId, clock))
    if (!post) return
    const { error, retry } = await hostTools
      .postWebhook(post)
      .catch((cause: unknown) => ({ error: messageOf(cause), retry: true }))

    await transact(store, async (tx) => {
      const row = await tx.get(table, rowId)
      const webhook = row && attemptsOf(row)
      if (!row || webhook?.state !== 'pending' || keyOf(row) !== post.idempotencyKey) return
      const { attempts } = webhook
      const backoffMs = retry ? BACKOFFS_MS[attempts - 1] : undefined
      const state = error === undefined ? 'sent' : backoffMs === undefined ? 'failed' : 'pending'
      const nextAt = clock.now() + (backoffMs ?? 0)
      tx.put(
        table,
        withAttempts(row, { state, attempts, nextAt, ...(error !== undefined && { error }) }),
      )
    })
  }

  return { findDue: findDuePosts, send }
}

function textOf({ error, flags, reply, plan }: Run): string {
  const text = plan?.command ? reply : plainText(reply)
  return error?.message ?? (flags.length > 0 ? 'Finished with problems.\n\n' : '') + text
}
