// The state of channels and their messages, in words.
import type { Channel, SendQueue } from '../../schema'
import { formatDate, formatRelative, plural } from '../../util/format'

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
