import type { Transaction } from '../../store/transact'
import type { Alert, Channel } from './channel'
import { notificationChannel } from './notification'
import { webhookChannel } from './webhook'

const CHANNELS: Channel[] = [notificationChannel, webhookChannel]

export const SENDERS = CHANNELS.flatMap(({ senders }) => senders ?? [])

/** Offers an alert to every channel. */
export function announce(tx: Transaction, alert: Alert, now: number): void {
  for (const channel of CHANNELS) channel.enqueue(tx, alert, now)
}
