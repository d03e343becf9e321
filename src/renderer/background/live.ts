import type { LiveEvent } from '@core/runs/context'
import { createLiveLog } from '@core/runs/live'

/** `replay` is a page that has just opened, asking for what it missed. */
type LiveMessage = LiveEvent | 'replay'

const CHANNEL = 'zod-live'
const BATCH_MS = 40

const channel = new BroadcastChannel(CHANNEL)
const log = createLiveLog()

channel.onmessage = ({ data }: MessageEvent<LiveMessage>) => {
  if (data === 'replay') for (const event of log.replay()) channel.postMessage(event)
}

/** Shows a runner's streamed text in every open page, this one included. Nothing is stored. */
export function publishLive(event: LiveEvent): void {
  log.add(event)
  channel.postMessage(event)
}

/** Hands over events in batches, so that a fast model does not cause a redraw for each word. */
export function listenLive(listener: (events: LiveEvent[]) => void): void {
  // A BroadcastChannel does not receive its own messages, so the page's own runner needs a second
  // one.
  const ear = new BroadcastChannel(CHANNEL)
  const pending: LiveEvent[] = []
  ear.onmessage = ({ data }: MessageEvent<LiveMessage>) => {
    if (data === 'replay') return
    if (pending.push(data) === 1) setTimeout(() => listener(pending.splice(0)), BATCH_MS)
  }
  ear.postMessage('replay' satisfies LiveMessage)
}
