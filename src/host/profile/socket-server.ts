import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { WebSocketServer } from 'ws'
import type { Store } from '@core/store/port'
import { serveStore } from '@core/store/remote'
import { replaceFileSync } from '../base/atomic-file'
import { addressPath } from '../base/paths'
import { channelOf, SOCKET_OPTIONS } from './socket-channel'

// The shortest limit on a socket's path, which is macOS's.
const MAX_PATH_BYTES = 103

interface Served {
  store: Store
  handle(request: Request): Promise<Response>
  hasRunner(): boolean
}

/** Serves `/api` over HTTP and the store over a WebSocket. Returns a function that stops it. */
export async function serveSocket(home: string, served: Served): Promise<() => void> {
  const { address, remove } = makeAddress(home)
  const answer = (request: Request): Promise<Response> | Response =>
    new URL(request.url).pathname === '/runner'
      ? Response.json(served.hasRunner())
      : served.handle(request)

  // Both libraries load with the first command, not with the app.
  let sockets: WebSocketServer | undefined
  const server = createServer(async (request, response) => {
    const { getRequestListener } = await import('@hono/node-server')
    await getRequestListener(answer, { overrideGlobalObjects: false })(request, response)
  })
  server.on('upgrade', async (request, stream, head) => {
    stream.on('error', () => stream.destroy())
    const { WebSocketServer } = await import('ws')
    sockets ??= new WebSocketServer({ noServer: true, ...SOCKET_OPTIONS })
    sockets.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => socket.terminate())
      serveStore(served.store, channelOf(socket))
    })
  })
  await once(server.listen(address), 'listening')
  replaceFileSync(addressPath(home), address)

  return () => {
    rmSync(addressPath(home), { force: true })
    for (const socket of sockets?.clients ?? []) socket.terminate()
    server.close().closeAllConnections()
    remove?.()
  }
}

/** A socket in a folder that only the user can enter, or a pipe that only they can write to. */
function makeAddress(home: string): { address: string; remove?: () => void } {
  const folder = dirname(addressPath(home))
  mkdirSync(folder, { recursive: true })
  chmodSync(folder, 0o700)
  if (process.platform === 'win32') return { address: `\\\\.\\pipe\\zod-${randomUUID()}` }

  const address = join(folder, 'socket')
  if (Buffer.byteLength(address) <= MAX_PATH_BYTES) {
    // The caller holds the profile, so a socket that is here was left by a crash.
    rmSync(address, { force: true })
    return { address }
  }
  const short = mkdtempSync(join(tmpdir(), 'zod-'))
  return {
    address: join(short, 'socket'),
    remove: () => rmSync(short, { recursive: true, force: true }),
  }
}
