// Subscribes to the topic that the buttons publish to, from the last press that was handled.
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { enqueueReply } from '@core/delivery/channels/queue'
import { transact } from '@core/store/transact'
import { MINUTE_MS, SECOND_MS, sleep, systemClock } from '@core/util/clock'
import { InputError, messageOf } from '@core/util/errors'
import { StatusError, whyUnreachable } from '../../base/web'
import { untilAborted, type Listener } from '../../events/listener'
import { press, requireWritable, type Signer } from '../buttons'
import { deadline } from '../deadline'
import { requireConfig } from '../kind'
import { authorization, ntfyFetch, PRESS_PREFIX, type NtfyConfig } from './access'

const CURSOR = 'since'
/** ntfy sends a keepalive every 45 s. */
const SILENCE_MS = 150 * SECOND_MS
/** Anyone may be able to publish, and must not be able to make the phone ring all day. */
const NOTICE_EVERY_MS = MINUTE_MS

interface NtfyEvent {
  id: string
  /** In seconds. */
  time: number
  message?: string
}

export async function listen(listener: Listener, id: string): Promise<void> {
  const { context, signal, cursors } = listener
  const { replyUrl, token, key } = await requireConfig<NtfyConfig>(context, id, 'ntfy')
  if (!replyUrl || !key) return untilAborted(signal)
  const handle = createHandler(listener, { id, key })
  while (!signal.aborted) {
    const url = `${replyUrl}/json?since=${cursors.get(CURSOR) ?? 'all'}`
    // A press that comes during the subscription can also be among the older ones.
    const seen = new Set<string>()
    for await (const event of subscribe(listener, url, token)) {
      if (!event.message?.startsWith(PRESS_PREFIX) || seen.has(event.id)) continue
      seen.add(event.id)
      await handle(event.message.slice(PRESS_PREFIX.length).trim(), event.time * SECOND_MS)
      cursors.set({ [CURSOR]: event.id })
    }
    await sleep(systemClock, SECOND_MS, signal)
  }
}

/** Ends when the connection does, as proxies end long ones. Throws if there is none to be had. */
async function* subscribe(
  { context, signal: stopped, report }: Listener,
  url: string,
  token: string | undefined,
): AsyncGenerator<NtfyEvent> {
  const { host } = new URL(url)
  const { signal, extend, release } = deadline(SILENCE_MS, stopped)
  let input: Readable | undefined
  let isOpen = false
  try {
    const init = { headers: authorization(token), signal, redirect: 'error' } as const
    const { ok, status, body } = await ntfyFetch(context)(url, init)
    input = Readable.from(body ?? []).on('error', () => undefined)
    if (status === 401 || status === 403)
      throw new InputError(
        `${host} does not let Zod read the buttons' topic. Set the channel up again.`,
      )
    if (!ok) throw new StatusError(host, status)
    for await (const line of createInterface({ input })) {
      const event = JSON.parse(line) as NtfyEvent
      if (!isOpen) report(null)
      isOpen = true
      extend()
      yield event
    }
    if (!isOpen) throw new SyntaxError('The answer is empty.')
  } catch (error) {
    if (isOpen) return
    if (error instanceof InputError || error instanceof StatusError) throw error
    const why = error instanceof SyntaxError && `${host} did not answer as an ntfy server.`
    throw new Error(why || whyUnreachable(host, error), { cause: error })
  } finally {
    release()
    input?.destroy()
  }
}

function createHandler(
  listener: Listener,
  channel: Signer,
): (token: string, pressedAt: number) => Promise<void> {
  const { context, signal } = listener
  const noticedAt = new Map<string, number>()

  async function untilWritable(): Promise<void> {
    for (let tries = 0; ; tries++) {
      try {
        return await requireWritable(context)
      } catch (error) {
        if (tries === 0) context.log.warn(`A press in ntfy is waiting: ${messageOf(error)}`)
        await sleep(systemClock, SECOND_MS, signal)
      }
    }
  }

  return async (token, pressedAt) => {
    await untilWritable()
    const { state, text } = await press(listener, channel, token, { confirms: true })
    // The topic can still hold the presses of a channel that had it before.
    if (state === 'answered' || (state === 'forged' && pressedAt + SECOND_MS < listener.since))
      return
    if (performance.now() - (noticedAt.get(state) ?? -Infinity) < NOTICE_EVERY_MS) return
    noticedAt.set(state, performance.now())
    await transact(context.store, (tx) =>
      enqueueReply(tx, channel.id, { title: 'Zod', text }, Date.now()),
    )
    listener.wake()
  }
}
