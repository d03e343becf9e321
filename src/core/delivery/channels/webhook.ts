import type { WebhookPost } from '../../api/types'
import { plainText } from '../../reply/plain'
import type { Run } from '../../schema'
import { queries } from '../../store/queries'
import { findDue, transact, type Transaction } from '../../store/transact'
import { HOUR_MS, MINUTE_MS } from '../../util/clock'
import { messageOf } from '../../util/errors'
import type { Channel, SenderContext } from './channel'

const BACKOFFS_MS = [5_000, 30_000, 2 * MINUTE_MS, 10 * MINUTE_MS, HOUR_MS]
/** No other runner tries while this one may still be posting. */
const ATTEMPT_MS = MINUTE_MS

/** Posts a task's results. Its queue is the `webhook` field of each run. */
export const webhookChannel: Channel = {
  enqueue(tx, { kind, run, task }, now) {
    if (run && task?.webhook && (kind === 'done' || kind === 'failed'))
      tx.put('runs', { ...run, webhook: { state: 'pending', attempts: 0, nextAt: now } })
  },
  sender: {
    findDue: (store, now) =>
      findDue(store, queries.runsWithPendingWebhook(), (run) => run.webhook?.nextAt, now),
    send: postWebhook,
  },
}

async function postWebhook(
  { store, clock, hostTools }: SenderContext,
  runId: string,
): Promise<void> {
  const post = await transact(store, (tx) => takeAttempt(tx, runId, clock.now()))
  if (!post) return
  const { error, retry } = await hostTools
    .postWebhook(post)
    .catch((cause: unknown) => ({ error: messageOf(cause), retry: true }))

  await transact(store, async (tx) => {
    const run = await tx.get('runs', runId)
    if (run?.webhook?.state !== 'pending' || keyOf(run) !== post.idempotencyKey) return
    const { attempts } = run.webhook
    const backoffMs = retry ? BACKOFFS_MS[attempts - 1] : undefined
    const state = error === undefined ? 'sent' : backoffMs === undefined ? 'failed' : 'pending'
    const nextAt = clock.now() + (backoffMs ?? 0)
    tx.put('runs', {
      ...run,
      webhook: { state, attempts, nextAt, ...(error !== undefined && { error }) },
    })
  })
}

async function takeAttempt(
  tx: Transaction,
  runId: string,
  now: number,
): Promise<WebhookPost | undefined> {
  const run = await tx.get('runs', runId)
  if (run?.webhook?.state !== 'pending' || run.webhook.nextAt > now) return undefined
  const task = await tx.get('tasks', run.taskId ?? '')
  if (!task?.webhook) {
    tx.put('runs', {
      ...run,
      webhook: { ...run.webhook, state: 'failed', error: 'The webhook was removed.' },
    })
    return undefined
  }
  tx.put('runs', {
    ...run,
    webhook: { ...run.webhook, attempts: run.webhook.attempts + 1, nextAt: now + ATTEMPT_MS },
  })
  return {
    taskId: task.id,
    format: task.webhook.format,
    idempotencyKey: keyOf(run),
    run: {
      id: run.id,
      task: task.name,
      status: run.status,
      text: textOf(run),
      finishedAt: new Date(run.finishedAt ?? now).toISOString(),
    },
  }
}

/** A retried run ends a second time, with a result of its own. */
const keyOf = ({ id, finishedAt }: Run): string => `${id}-${finishedAt?.toString(36)}`

function textOf({ error, flags, reply }: Run): string {
  return (
    error?.message ?? (flags.length > 0 ? 'Finished with problems.\n\n' : '') + plainText(reply)
  )
}
