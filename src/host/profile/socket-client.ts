import { once } from 'node:events'
import { createConnection } from 'node:net'
import type { Agent } from 'undici'
import { WebSocket } from 'ws'
import { callHost, type HostFetch } from '@core/api/client'
import type { Store } from '@core/store/port'
import { connectStore } from '@core/store/remote'
import { hasCode } from '../sqlite/database'
import { channelOf, SOCKET_OPTIONS } from './socket-channel'

/** Undefined when nothing listens there, as after a crash. */
export async function connectToApp(address: string): Promise<Connection | undefined> {
  const socket = new WebSocket('ws://zod/', {
    ...SOCKET_OPTIONS,
    createConnection: () => createConnection(address),
  })
  try {
    await once(socket, 'open')
  } catch (error) {
    if (hasCode(error, /^(ENOENT|ECONNREFUSED|ECONNRESET|EPIPE)$/)) return undefined
    throw error
  }
  const store = connectStore(channelOf(socket))
  socket.on('close', store.close).on('error', () => socket.terminate())

  let agent: Agent | undefined
  const hostFetch: HostFetch = async (path, init) => {
    const undici = await import('undici')
    // A model or a tool may take longer than any fixed timeout. The run has its own deadline.
    agent ??= new undici.Agent({
      connect: { socketPath: address },
      headersTimeout: 0,
      bodyTimeout: 0,
    })
    const send = undici.fetch as unknown as typeof fetch
    return send(`http://zod${path}`, { ...init, dispatcher: agent } as RequestInit)
  }

  return {
    via: 'app',
    store,
    hostFetch,
    hasRunner: () => callHost(hostFetch, 'GET /runner'),
    async close() {
      socket.terminate()
      await agent?.destroy()
    },
  }
}

export interface Connection {
  /** Under `archive` an app owns the profile and is closed: a commit says how to start it. */
  via: 'sqlite' | 'app' | 'archive'
  store: Store
  hostFetch: HostFetch
  /** Whether anything is running that would fire a task. */
  hasRunner(): Promise<boolean>
  close(): Promise<void>
}
