import { createBirpc, type BirpcReturn } from 'birpc'
import { ref, shallowRef } from 'vue'
import type { PageCalls, ServerCalls, ServerEvent, ServerStatus } from '@core/runner/thin-client'
import { RPC_CODEC } from '@core/store/remote'
import type { Connection } from '../state/server'
import { askPairing } from './session'

const RETRY_MS = [250, 1_000, 2_000, 4_000]
const PING_MS = 5_000
/** A socket can be dead and still look open, as after a phone's sleep or a change of network. */
const PATIENCE_MS = 6_000
const MOST_PATIENCE_MS = 200_000
const HANDSHAKE_MS = 12_000

interface Handlers {
  hear(event: ServerEvent): void
  /** Comes before any event of the new connection. What happened since the last one is unknown. */
  onOpen(): void
  onUnpaired(): void
}

type Rpc = BirpcReturn<ServerCalls, PageCalls>

class Disconnected extends Error {}

/** Keeps a WebSocket to the daemon for as long as the page is open. */
export function keepConnected({ hear, onOpen, onUnpaired }: Handlers): Connection {
  const state: Connection['state'] = ref('connecting')
  const status = shallowRef<ServerStatus>()
  const waiting: ((rpc: Rpc) => void)[] = []
  let current: Rpc | undefined
  let clockOffsetMs = 0
  let patienceMs = PATIENCE_MS
  /** Pings an open socket, or cuts short the pause before a new one. */
  let check = (): void => undefined

  /** Resolves when the socket has ended, with whether it ever opened. */
  function useSocket(): Promise<boolean> {
    const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/api/socket`)
    const rpc: Rpc = createBirpc<ServerCalls, PageCalls>(
      { hear },
      {
        ...RPC_CODEC,
        post: (message: string) => socket.send(message),
        on: (listener) => (socket.onmessage = ({ data }) => (heard(), listener(data))),
        timeout: -1,
      },
    )
    let deadline: ReturnType<typeof setTimeout> | undefined
    let end = (): void => undefined

    function expectAnswer(withinMs: number): void {
      deadline ??= setTimeout(() => {
        // One large message on a slow link is silence too, so each new attempt waits longer.
        if (current) patienceMs = Math.min(2 * patienceMs, MOST_PATIENCE_MS)
        end()
      }, withinMs)
    }
    function heard(): void {
      clearTimeout(deadline)
      deadline = undefined
    }
    async function ping(withinMs = patienceMs): Promise<void> {
      expectAnswer(withinMs)
      const sentAt = Date.now()
      const answer = await rpc.status().catch(() => undefined)
      if (!answer) return
      status.value = answer
      // It errs early by the answer's way here. A time in the server's future would delay a run.
      if (Date.now() - sentAt < PATIENCE_MS) clockOffsetMs = answer.now - Date.now()
    }

    return new Promise((resolve) => {
      let pings = 0
      const pinging = setInterval(async () => {
        if (current !== rpc) return
        await ping()
        if (current === rpc && ++pings > 1) patienceMs = PATIENCE_MS
      }, PING_MS)
      // A dead socket takes a long time to close, so nothing waits for that.
      socket.onclose = end = () => {
        socket.onopen = socket.onmessage = socket.onclose = null
        socket.close()
        heard()
        clearInterval(pinging)
        resolve(current === rpc)
        current = undefined
        rpc.$close(new Disconnected())
      }
      socket.onopen = () => {
        current = rpc
        state.value = 'open'
        heard()
        void ping()
        // After a sleep the socket is likely dead, and the user is looking.
        check = () => void ping(patienceMs / 2)
        onOpen()
        for (const resume of waiting.splice(0)) resume(rpc)
      }
      expectAnswer(HANDSHAKE_MS)
    })
  }

  /** A socket that is refused does not say why. */
  async function findCause(failures: number): Promise<void> {
    const pairing = await askPairing().catch(() => undefined)
    if (pairing === 'unpaired' || pairing === 'revoked') onUnpaired()
    else if (!current) state.value = pairing && failures >= RETRY_MS.length ? 'blocked' : 'lost'
  }

  async function run(): Promise<never> {
    for (let failures = 0; ; failures++) {
      if (await useSocket()) [failures, state.value] = [0, 'lost']
      // Not awaited, since the request may go out on a connection that is dead too.
      void findCause(failures)
      await new Promise<void>((resume) => {
        check = resume
        setTimeout(resume, RETRY_MS[failures] ?? RETRY_MS.at(-1))
      })
    }
  }

  for (const name of ['online', 'offline', 'pageshow']) addEventListener(name, () => check())
  document.addEventListener('visibilitychange', () => document.hidden || check())
  void run()

  async function call(name: keyof ServerCalls, ...args: unknown[]): Promise<unknown> {
    for (;;) {
      const rpc = current ?? (await new Promise<Rpc>((resume) => waiting.push(resume)))
      try {
        return await (rpc[name] as (...given: unknown[]) => Promise<unknown>)(...args)
      } catch (error) {
        if (!(error instanceof Disconnected)) throw error
      }
    }
  }

  return { state, status, call: call as Connection['call'], now: () => Date.now() + clockOffsetMs }
}
