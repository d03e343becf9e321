import type { LiveEvent } from '@core/runs/context'

/** All that one model call has streamed so far. */
export interface LiveText {
  text: string
  reasoning: string
}

/** `replay` is a page that has just opened, asking for what it missed. */
type LiveMessage = LiveEvent | 'replay'

const CHANNEL = 'zod-live'
const BATCH_MS = 40
const STREAMS_KEPT = 20

export function withDelta(live: LiveText | undefined, { delta }: LiveEvent): LiveText {
  const empty = { text: '', reasoning: '' }
  if (delta.type === 'restart') return empty
  const before = live ?? empty
  return { ...before, [delta.type]: before[delta.type] + delta.text }
}

const channel = new BroadcastChannel(CHANNEL)
const streams = new Map<string, { runId: string; stepKey: string; live: LiveText }>()
const send = (event: LiveEvent): void => channel.postMessage(event)

channel.onmessage = ({ data }: MessageEvent<LiveMessage>) => {
  if (data !== 'replay') return
  for (const { live, ...step } of streams.values()) {
    send({ ...step, delta: { type: 'restart' } })
    send({ ...step, delta: { type: 'reasoning', text: live.reasoning } })
    send({ ...step, delta: { type: 'text', text: live.text } })
  }
}

/** Shows a runner's streamed text in every open page, this one included. Nothing is stored. */
export function publishLive(event: LiveEvent): void {
  const { runId, stepKey } = event
  const key = `${runId}/${stepKey}`
  const live = withDelta(streams.get(key)?.live, event)
  streams.delete(key)
  streams.set(key, { runId, stepKey, live })
  const [stalest] = streams.keys()
  if (stalest && streams.size > STREAMS_KEPT) streams.delete(stalest)
  send(event)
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
