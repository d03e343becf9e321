import { createParser } from 'eventsource-parser'
import type { HostFetch } from '../api/client'
import type { Endpoint } from '../api/types'
import { MINUTE_MS, type Clock } from '../util/clock'
import { messageOf } from '../util/errors'
import { parseExact, parseObject, type JsonObject } from '../util/json'
import { MAX_ANSWER_CHARS } from '../util/limits'
import { isLocal } from './address'
import type { AnswerBuilder } from './answer'
import { DEMO_PROVIDER } from './choose'
import { createCutoff } from './cutoff'
import { demoResponse } from './demo/respond'
import { factsOf, Failure } from './failure'
import { PROTOCOLS } from './protocols'
import type { Protocol } from './protocols/protocol'
import { postChat } from './proxy'
import type { Prepared } from './request'
import type { WireRequest } from './wire'

/** A local model may have to be loaded, and then read a long prompt on a CPU. */
const SILENT_MINUTES = { local: 5, remote: 3 }

/** Some servers send a call's arguments as part of the event's own JSON. */
const OBJECT_ARGUMENTS = /"(arguments|input)"\s*:\s*\{/

export interface Transport {
  hostFetch: HostFetch
  clock: Clock
  signal: AbortSignal
}

/**
 * Sends one request and reads the response into `answer`, which keeps what arrived even when this
 * rejects. Gives up when the signal aborts or the provider goes silent.
 */
export async function exchange(
  { hostFetch, clock, signal }: Transport,
  endpoint: Endpoint,
  prepared: Prepared,
  answer: AnswerBuilder,
): Promise<void> {
  signal.throwIfAborted()
  const { body, protocol } = prepared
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
  const startSilenceTimer = (): (() => void) =>
    clock.after(minutes * MINUTE_MS, () =>
      giveUp(new Failure({ cause: 'broken', message: `it was silent for ${minutes} minutes` })),
    )
  let stopSilenceTimer = startSilenceTimer()

  async function ask(): Promise<void> {
    const response =
      endpoint.id === DEMO_PROVIDER.id
        ? demoResponse(body as WireRequest)
        : await postChat(hostFetch, { ...endpoint, protocol }, body, controller.signal)
    await readStream(response, prepared, answer, controller.signal, () => {
      stopSilenceTimer()
      stopSilenceTimer = startSilenceTimer()
    })
  }

  signal.addEventListener('abort', onAbort)
  try {
    // A race, because not every way to the host ends a pending read when its signal aborts.
    await Promise.race([givenUp, ask()])
  } finally {
    stopSilenceTimer()
    signal.removeEventListener('abort', onAbort)
    answer.flush()
    if (answer.cutAt === 'size') {
      answer.text = answer.text.slice(0, MAX_ANSWER_CHARS)
      answer.reasoning = answer.reasoning.slice(0, MAX_ANSWER_CHARS)
    }
  }
}

/** The SDKs' own readers are not used, because they cannot tell a cut stream from a whole one. */
async function readStream(
  response: Response,
  prepared: Prepared,
  answer: AnswerBuilder,
  signal: AbortSignal,
  onData: () => void,
): Promise<void> {
  const protocol = PROTOCOLS[prepared.protocol]
  const decode = protocol.decoder(answer, prepared.prompt)
  const isWhole =
    response.headers.get('content-type') === 'application/json' && protocol.framing === 'sse'
  const cutoff = createCutoff(answer, prepared.allowance, isWhole)
  let isDone = false
  const splitter = SPLITTERS[isWhole ? 'whole' : protocol.framing]((data, name) => {
    isDone ||= data.trim() === '[DONE]'
    if (isDone || answer.cutAt || !data.trim() || name === 'ping') return
    if (name === 'error') throw new Failure(factsOf(parseObject(data) ?? data))
    const event = (OBJECT_ARGUMENTS.test(data) ? parseExact(data) : JSON.parse(data)) as JsonObject
    if (event.object === 'error' || event.type === 'error') throw new Failure(factsOf(event))
    answer.unreadChars = 0
    decode(event)
    cutoff.afterEvent()
  })

  const reader = response.body?.getReader()
  const hangUp = (): void => void reader?.cancel().catch(() => undefined)
  signal.addEventListener('abort', hangUp)
  try {
    const decoder = new TextDecoder()
    while (reader && !isDone && !answer.cutAt) {
      const { done, value } = await reader.read()
      signal.throwIfAborted()
      if (done) break
      onData()
      const text = decoder.decode(value, { stream: true })
      splitter.feed(text)
      cutoff.afterChunk(text)
    }
    if (!isDone && !answer.cutAt) splitter.end()
  } catch (error) {
    // After its stop reason, a stream that breaks has lost only its usage.
    if (error instanceof Failure) throw error
    // A lost connection and an event of the wrong shape are both `TypeError`s, but no bug of Zod's.
    if (!answer.stop) throw new Failure({ cause: 'broken', message: messageOf(error) })
  } finally {
    hangUp()
  }
  if (!answer.stop && !isDone && !isWhole)
    throw new Failure({ cause: 'broken', message: 'the stream ended early' })
  answer.stop ??= 'end'
}

/** Cuts a response's text into the data of its events. */
type Splitter = (onEvent: (data: string, name?: string) => void) => {
  feed(text: string): void
  end(): void
}

const SPLITTERS: Record<Protocol['framing'] | 'whole', Splitter> = {
  sse(onEvent) {
    const parser = createParser({
      onEvent: ({ data, event }) => onEvent(data, event),
      // llama.cpp has sent errors in a field named `error`, and some gateways as a bare line.
      onError({ field, value = '', line = '' }) {
        if (field === 'error') onEvent(value, 'error')
        else if (parseObject(line)) onEvent(line)
      },
    })
    return { feed: parser.feed, end: () => parser.feed('\n\n') }
  },
  lines(onEvent) {
    let rest = ''
    return {
      feed(text) {
        const lines = (rest + text).split('\n')
        rest = lines.pop() ?? ''
        for (const line of lines) onEvent(line)
      },
      end: () => onEvent(rest),
    }
  },
  whole(onEvent) {
    let body = ''
    return { feed: (text) => void (body += text), end: () => onEvent(body) }
  },
}
