import type { LiveEvent } from './context'

/** All that one model call has streamed so far. */
export interface LiveText {
  text: string
  reasoning: string
}

export function withDelta(live: LiveText | undefined, { delta }: LiveEvent): LiveText {
  const empty = { text: '', reasoning: '' }
  if (delta.type === 'restart') return empty
  const before = live ?? empty
  return { ...before, [delta.type]: before[delta.type] + delta.text }
}

/** What a runner's latest model calls have streamed, for a page that opens in the middle of one. */
export interface LiveLog {
  add(event: LiveEvent): void
  forget(runId: string): void
  replay(): LiveEvent[]
}

const STREAMS_KEPT = 20

export function createLiveLog(): LiveLog {
  const streams = new Map<string, { runId: string; stepKey: string; live: LiveText }>()
  return {
    add(event) {
      const { runId, stepKey } = event
      const key = `${runId}/${stepKey}`
      const live = withDelta(streams.get(key)?.live, event)
      streams.delete(key)
      streams.set(key, { runId, stepKey, live })
      const [stalest] = streams.keys()
      if (stalest && streams.size > STREAMS_KEPT) streams.delete(stalest)
    },
    forget(runId) {
      for (const [key, stream] of streams) if (stream.runId === runId) streams.delete(key)
    },
    replay: () =>
      [...streams.values()].flatMap(({ live, ...step }): LiveEvent[] => [
        { ...step, delta: { type: 'restart' } },
        { ...step, delta: { type: 'reasoning', text: live.reasoning } },
        { ...step, delta: { type: 'text', text: live.text } },
      ]),
  }
}
