// A backup's queues are as they were then, and its channels may not match the host's secrets.
import { dropQueue, putOutgoing } from '../delivery/channels/queue'
import type { Store } from '../store/port'
import { queries } from '../store/queries'
import { everyRow, list, read, type Transaction } from '../store/transact'

export const MAYBE_SENT = 'A backup was restored, and this may have been sent before that.'

/**
 * Takes the channels and their queues over from the profile that is being replaced. Where that has
 * none, what the backup had waiting is dropped. Returns how many messages that were.
 */
export async function settleChannels(
  tx: Transaction,
  replaced: Store | undefined,
  now: number,
): Promise<number> {
  let dropped = 0
  for (const { id: channelId } of await tx.scan(queries.all('queues'))) {
    const pending = await tx.scan(queries.pendingOutgoing(channelId))
    await dropQueue(tx, channelId, MAYBE_SENT, now)
    for (const { id } of pending) {
      const later = replaced && (await read(replaced, 'outgoing', id))
      if (later) await putOutgoing(tx, later, now)
      else dropped++
    }
  }
  if (!replaced) return dropped

  for (const channel of await everyRow(replaced, 'channels')) tx.put('channels', channel)
  for (const queue of await everyRow(replaced, 'queues')) {
    tx.put('queues', queue)
    for (const row of await list(replaced, queries.pendingOutgoing(queue.id)))
      await putOutgoing(tx, row, now)
  }
  return dropped
}
