import { demoResponse } from '../demo/respond'
import type { Clock } from '../ports/clock'
import type { HostFetch } from '../ports/host'
import { MINUTE_MS } from '../schedule/units'
import { isLocal } from './address'
import { readCompletion, type Answer } from './answer'
import { DEMO_PROVIDER } from './choose'
import { Failure } from './failure'
import { postChat, type Endpoint } from './proxy'
import type { Emit } from './think-tags'
import type { WireRequest } from './wire'

/** A local model may have to be loaded, and then read a long prompt on a CPU. */
const SILENT_MINUTES = { local: 5, remote: 3 }

export interface Line {
  hostFetch: HostFetch
  clock: Clock
  signal: AbortSignal
}

/** One request and its answer, given up when the signal aborts or the provider goes silent. */
export async function exchange(
  { hostFetch, clock, signal }: Line,
  endpoint: Endpoint,
  body: WireRequest,
  onText: Emit,
): Promise<Answer> {
  signal.throwIfAborted()
  const controller = new AbortController()
  const minutes = SILENT_MINUTES[isLocal(endpoint.baseUrl) ? 'local' : 'remote']
  let giveUp: (reason: unknown) => void
  const givenUp = new Promise<never>((_, reject) => {
    giveUp = (reason) => {
      reject(reason)
      controller.abort()
    }
  })
  const onAbort = (): void => giveUp(signal.reason)
  const awaitEvent = (): (() => void) =>
    clock.after(minutes * MINUTE_MS, () =>
      giveUp(new Failure({ cause: 'broken', message: `it was silent for ${minutes} minutes` })),
    )
  let stopWaiting = awaitEvent()

  async function ask(): Promise<Answer> {
    const response =
      endpoint.id === DEMO_PROVIDER.id
        ? demoResponse(body)
        : await postChat(hostFetch, endpoint, body, controller.signal)
    return readCompletion(response, controller, {
      onText: (type, text) => controller.signal.aborted || onText(type, text),
      onEvent() {
        stopWaiting()
        if (!controller.signal.aborted) stopWaiting = awaitEvent()
      },
    })
  }

  signal.addEventListener('abort', onAbort)
  try {
    // A race, because not every way to the host ends a pending read when its signal aborts.
    return await Promise.race([givenUp, ask()])
  } finally {
    stopWaiting()
    signal.removeEventListener('abort', onAbort)
  }
}
