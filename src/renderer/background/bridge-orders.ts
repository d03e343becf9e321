import type { Order } from '../../preload/api'

interface Runner {
  hold(untilMs: number): void
  close(): Promise<void>
}

/** Only main knows that the machine has just woken or that the app is quitting. */
export function obeyOrders(runner: Runner): void {
  new BroadcastChannel('zod-orders').onmessage = ({ data }: MessageEvent<Order>) => {
    if (data.type === 'hold') runner.hold(data.untilMs)
    else void runner.close()
  }
}
