// Decides who hears of what: a system notification, and a message in the queue of each channel.
import {
  DEFAULT_CHANNELS,
  taskOfWebhook,
  webhookIdOf,
  type ChannelMessage,
  type Notice,
  type Run,
  type Task,
} from '../../schema'
import { queries } from '../../store/queries'
import type { Transaction } from '../../store/transact'
import { newId } from '../../util/ids'
import { putNotice } from './notification'
import { enqueue, recordMissingChannel } from './queue'

/** Something that the user should hear of. */
export interface Alert extends Pick<Notice, 'kind' | 'title' | 'body'> {
  run?: Run
  /** Its settings decide who hears. Without one, the default channels do. */
  task?: Task
  /** If absent, the run's session and message. */
  link?: Pick<Notice, 'sessionId' | 'messageId'>
  /** Where a channel's message differs from the notification. */
  message?: Partial<ChannelMessage>
  /** The channel in which the user asked for this. If absent, the run's. */
  replyTo?: string
  /** The channel that this alert is about. The others hear of it. */
  failingChannel?: string
}

/** Call it in the commit that causes the alert. */
export async function announce(tx: Transaction, alert: Alert, now: number): Promise<void> {
  const { run, task, replyTo = run?.replyTo } = alert
  const message = messageOf(alert, now)
  // A task's `notify` also mutes the notification of a wait or a pause, which its channels still get.
  if (alert.kind === 'message' || alert.kind === 'reminder' || !isMuted(alert))
    putNotice(tx, alert, now)
  if (run?.rehearsal) return

  const isUrgent = !!task?.urgent || message.kind === 'waiting' || message.kind === 'reminder'
  for (const id of new Set(await recipientsOf(tx, alert, message, replyTo))) {
    if (id === alert.failingChannel) continue
    const urgent = isUrgent || id === replyTo
    if (taskOfWebhook(id))
      await enqueue(tx, id, { ...message, basic: isBasic(task) }, { urgent }, now)
    else if (await tx.get('channels', id)) await enqueue(tx, id, message, { urgent }, now)
    else await recordMissingChannel(tx, id, message, now)
  }
}

function messageOf(alert: Alert, now: number): ChannelMessage {
  const { kind, title, body, run, task, link } = alert
  return {
    ...{ key: newId(), kind, title, text: body, format: 'plain', createdAt: now },
    taskId: task?.id,
    runId: run?.id,
    sessionId: (link ?? run)?.sessionId ?? undefined,
    ...alert.message,
  }
}

function isMuted({ kind, run, task }: Alert): boolean {
  const isAllWell = kind === 'done' && !run?.flags.length
  return task?.notify === 'never' || (task?.notify === 'failures' && isAllWell)
}

async function recipientsOf(
  tx: Transaction,
  alert: Alert,
  { kind }: ChannelMessage,
  replyTo: string | undefined,
): Promise<string[]> {
  const { task, failingChannel } = alert
  if (failingChannel && !task) return (await tx.scan(queries.all('channels'))).map(({ id }) => id)
  const asker = replyTo === undefined ? [] : [replyTo]
  // A chat's questions stay where the chat is.
  if (!task) return asker.length > 0 || kind === 'waiting' ? asker : defaultChannels(tx)

  const isResult = kind === 'done' || kind === 'failed'
  const chosen = isResult && isMuted(alert) ? [] : await channelsOf(tx, task)
  return [...asker, ...chosen, ...(webhookTakes(task, kind) ? [webhookIdOf(task.id)] : [])]
}

async function channelsOf(tx: Transaction, { send = [DEFAULT_CHANNELS] }: Task): Promise<string[]> {
  const named = send.filter((id) => id !== DEFAULT_CHANNELS)
  return send.includes(DEFAULT_CHANNELS) ? [...named, ...(await defaultChannels(tx))] : named
}

const defaultChannels = async (tx: Transaction): Promise<string[]> =>
  (await tx.scan(queries.defaultChannels())).map(({ id }) => id)

/** A program that reads a JSON webhook may expect only these, so it gets more only if asked. */
const BASIC_KINDS: ChannelMessage['kind'][] = ['done', 'failed', 'paused', 'budget', 'silent']

const isBasic = (task: Task | undefined): boolean =>
  task?.webhook?.format === 'json' && !task.webhook.all

const webhookTakes = (task: Task, kind: ChannelMessage['kind']): boolean =>
  !!task.webhook && (!isBasic(task) || BASIC_KINDS.includes(kind))
