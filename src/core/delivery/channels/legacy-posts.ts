import { webhookIdOf } from '../../schema'
import { queries } from '../../store/queries'
import type { Transaction } from '../../store/transact'
import { enqueue, keyOf, outgoingIdOf } from './queue'
import { resultMessage } from './result'

/** Earlier releases kept a pending webhook post on its run or its task. This moves each to a queue. */
export async function queueLegacyPosts(tx: Transaction, now: number): Promise<void> {
  const runs = await tx.scan(queries.runsWithPendingWebhook())
  for (const { id } of runs.sort((a, b) => (a.finishedAt ?? 0) - (b.finishedAt ?? 0))) {
    const run = await tx.get('runs', id)
    if (run?.webhook?.state !== 'pending') continue
    const channelId = webhookIdOf(run.taskId ?? '')
    const message = { ...resultMessage(run, run.title), basic: true }
    if (!(await tx.get('outgoing', outgoingIdOf(channelId, message.key))))
      await enqueue(tx, channelId, message, { attempts: run.webhook.attempts }, now)
  }

  for (const { id } of await tx.scan(queries.progressWithPendingAlertPost())) {
    const [progress, task] = await Promise.all([tx.get('progress', id), tx.get('tasks', id)])
    if (!progress?.alertPost) continue
    const { at: createdAt, text } = progress.alertPost
    const message = { key: keyOf(`${id}-silent`, createdAt), title: task?.name ?? '', text }
    tx.put('progress', { ...progress, alertPost: undefined })
    await enqueue(
      tx,
      webhookIdOf(id),
      { ...message, kind: 'silent', format: 'plain', createdAt, taskId: id, basic: true },
      {},
      now,
    )
  }
}
