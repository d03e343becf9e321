import type { Order } from '../../preload/api'

interface Runner {
  hold(untilMs: number): void
  close(): Promise<void>
}

const channel = new BroadcastChannel('zod-orders')

export const giveOrder = (order: Order): void => channel.postMessage(order)

/** Only main knows that the machine has just woken or that the app is quitting. */
export function obeyOrders(runner: Runner): void {
  channel.onmessage = ({ data }: MessageEvent<Order>) => {
    if (data.type === 'hold') runner.hold(data.untilMs)
    else void runner.close()
  }
}
