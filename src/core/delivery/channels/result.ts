import type { ChannelMessage, Run } from '../../schema'
import { keyOf } from './queue'

/** An ended run's result or error, for a channel. */
export function resultMessage(run: Run, title: string): ChannelMessage {
  const { id, error, plan, flags, finishedAt, dueAt } = run
  const createdAt = finishedAt ?? dueAt
  return {
    ...{ key: keyOf(id, createdAt), kind: error ? 'failed' : 'done', title, flags, createdAt },
    text: error?.message ?? run.reply,
    format: error ? 'plain' : plan?.command ? 'output' : 'reply',
    runId: id,
    taskId: run.taskId ?? undefined,
    sessionId: run.sessionId ?? undefined,
  }
}
