import type { Transaction } from '../../store/transact'
import type { Alert, Channel } from './channel'
import { notificationChannel } from './notification'
import { silenceWebhookChannel, webhookChannel } from './webhook'

const CHANNELS: Channel[] = [notificationChannel, webhookChannel, silenceWebhookChannel]

export const SENDERS = CHANNELS.flatMap(({ sender }) => sender ?? [])

/** Offers an alert to every channel. */
export function announce(tx: Transaction, alert: Alert, now: number): void {
  for (const channel of CHANNELS) channel.enqueue(tx, alert, now)
}
