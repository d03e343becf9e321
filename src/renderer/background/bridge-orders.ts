import type { Order } from '../../preload/api'

interface Runner {
  suspendUntil(untilMs: number): void
  close(): Promise<void>
}

const channel = new BroadcastChannel('zod-orders')

export const broadcastOrder = (order: Order): void => channel.postMessage(order)

/** Only main knows that the machine has just woken or that the app is quitting. */
export function listenForOrders(runner: Runner): void {
  channel.onmessage = ({ data }: MessageEvent<Order>) => {
    if (data.type === 'suspend') runner.suspendUntil(data.untilMs)
    else void runner.close()
  }
}
