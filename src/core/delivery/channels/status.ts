// The state of channels and their messages, in words.
import {
  DEFAULT_CHANNELS,
  taskOfWebhook,
  type Channel,
  type Outgoing,
  type SendQueue,
  type Task,
} from '../../schema'
import { formatDate, formatRelative, plural } from '../../util/format'
import { quoteNames } from '../../util/text'

export interface ChannelStatus {
  state: 'ok' | 'setup' | 'held' | 'failing'
  text: string
}

export function channelStatus(
  { setup }: Pick<Channel, 'setup'>,
  queue: SendQueue | undefined,
  now: number,
): ChannelStatus {
  const { length = 0, failure, waitsFor, nextAt, lastSentAt } = queue ?? {}
  const messages = plural(length, 'message')
  const waiting = length > 0 ? ` ${messages} waiting.` : ''
  if (setup) return { state: 'setup', text: setup + waiting }
  if (failure) {
    const text = `Failing since ${formatDate(failure.since, now)}. ${failure.error}${waiting}`
    return { state: 'failing', text }
  }
  if (waitsFor === 'quiet-hours' && nextAt)
    return { state: 'held', text: `Quiet hours hold ${messages} until ${formatDate(nextAt, now)}.` }
  const last = lastSentAt === undefined ? 'Ready.' : `Last sent ${formatRelative(lastSentAt, now)}.`
  return { state: 'ok', text: waiting.trim() || last }
}

/** What became of a message. `queue` is that of its channel. */
export function describeOutgoing(row: Outgoing, queue: SendQueue | undefined): string {
  const { channelId, message, state, error } = row
  const to = taskOfWebhook(channelId) === undefined ? channelId : 'the webhook'
  const what = message.kind === 'waiting' ? 'The approval' : 'The message'
  if (state === 'sent') return `${what} was sent to ${to}.`
  if (state === 'skipped') return `${what} was answered before it could be sent to ${to}.`
  if (state === 'failed') return `${what} was not sent to ${to}. ${error}`
  if (queue?.waitsFor === 'quiet-hours') return `${what} goes to ${to} when quiet hours end.`
  return `${what} is waiting to be sent to ${to}. ${queue?.failure?.error ?? ''}`.trim()
}

/** The ids of the channels that a task sends to. Some may name no channel. */
export function channelIdsOf({ send = [DEFAULT_CHANNELS] }: Task, channels: Channel[]): string[] {
  const defaults = channels.filter(({ isDefault }) => isDefault).map(({ id }) => id)
  return [...new Set(send.flatMap((id) => (id === DEFAULT_CHANNELS ? defaults : id)))]
}

const NAMES_SHOWN = 5

/** What it means for the tasks that name a channel that it is gone. Empty if there are none. */
export function describeRemoval({ id }: Pick<Channel, 'id'>, tasks: Task[]): string {
  const users = tasks.filter(({ send }) => send?.includes(id))
  if (users.length === 0) return ''
  const more = users.length > NAMES_SHOWN ? ` and ${users.length - NAMES_SHOWN} more` : ''
  return `Until a channel has that name again, it gets no messages from ${quoteNames(users.slice(0, NAMES_SHOWN))}${more}.`
}

/** A run shows this message as its `webhook`. */
export const isPostOfResult = ({ channelId, message }: Outgoing): boolean =>
  taskOfWebhook(channelId) !== undefined && message.flags !== undefined
