import { serveStore } from '@core/store/remote'
import type { Services } from './services'

const RETRY_MS = 1_000

/**
 * Keeps a WebSocket to `zod web`, over which `zod` commands use this tab's store. It is opened
 * only while this browser owns the profile, and tells whether the server is there.
 */
export async function serveCommands(
  { store, clock, archive }: Services,
  onReachable: (reachable: boolean) => void,
): Promise<never> {
  let socket: WebSocket | undefined
  let wake = (): void => undefined
  archive.onChange(() => (archive.isOwner() ? wake() : socket?.close()))

  /** A takeover cuts it short, or commands would be refused meanwhile. */
  const pause = (): Promise<void> =>
    new Promise((resolve) => clock.after(RETRY_MS, (wake = resolve)))

  function serve(opened: WebSocket): Promise<void> {
    serveStore(store, {
      post: (message) => opened.send(message),
      on: (listener) => (opened.onmessage = ({ data }) => listener(data)),
    })
    opened.onopen = () => onReachable(true)
    return new Promise((resolve) => (opened.onclose = () => resolve()))
  }

  await archive.settled
  for (; ; await pause()) {
    // Another browser may have taken the profile while the server was out of reach.
    if (socket && archive.isOwner()) await archive.flush().catch(() => undefined)
    if (!archive.isOwner()) continue
    await serve((socket = new WebSocket(`ws://${location.host}/api/attach`)))
    onReachable(!archive.isOwner())
  }
}
