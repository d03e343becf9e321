import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createAdaptorServer, type HttpBindings } from '@hono/node-server'
import { InputError, messageOf } from '@core/util/errors'
import { WebSocketServer, type ServerOptions } from 'ws'

/** The port is part of the origin, under which the browser keeps its data, so it never varies. */
export const DEFAULT_PORT = 7_963

type Fetch = (request: Request, env: HttpBindings) => Response | Promise<Response>

export interface Listener {
  port: number
  /** Call it at once. It comes apart because an app has to know its port. */
  serve(fetch: Fetch): void
  close(): void
}

function explain(error: unknown, port: number, address: string): InputError {
  const { code } = error as NodeJS.ErrnoException
  if (code === 'EADDRNOTAVAIL')
    return new InputError(`--listen: this machine does not have the address ${address}.`)
  const cause = code === 'EADDRINUSE' ? 'another program is using it' : messageOf(error)
  return new InputError(`Port ${port} cannot be used: ${cause}. Pick another with --port.`)
}

/** An HTTP server that also takes WebSockets. */
export async function listen(
  port: number,
  address: string,
  socketOptions: ServerOptions = {},
): Promise<Listener> {
  const sockets = new WebSocketServer({ noServer: true, ...socketOptions })
  let fetch: Fetch
  const server = createAdaptorServer({
    fetch: (request, env) => fetch(request, env as HttpBindings),
    overrideGlobalObjects: false,
    websocket: { server: sockets },
    // The system then ends the connection of a device that has vanished.
    serverOptions: { keepAlive: true, keepAliveInitialDelay: 60_000 },
  }) as Server
  await once(server.listen(port, address), 'listening').catch((error: unknown) => {
    throw explain(error, port, address)
  })
  return {
    port: (server.address() as AddressInfo).port,
    serve: (given) => void (fetch = given),
    close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close()
      server.closeAllConnections()
    },
  }
}
