import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { AddressInfo, Socket } from 'node:net'
import { createHttpProxyServer } from '@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js'

const MAX_NAMED_HOSTS = 10

/** One command's only way to the network. */
export interface Proxy {
  /** Where it listens, unless it was given a socket. Any program can reach a port, hence the token. */
  tcp?: { port: number; token: string }
  refused: Set<string>
  close(): void
}

/** `hosts` are as `URL.host` gives them, so one without a port stands for 80 and 443. */
export async function startProxy(hosts: string[], socket?: string): Promise<Proxy> {
  const refused = new Set<string>()
  const token = randomUUID()
  const server = createHttpProxyServer({
    proxyAuthToken: socket ? undefined : token,
    filter(port, hostname) {
      const name = (hostname.includes(':') ? `[${hostname}]` : hostname).toLowerCase()
      const host = port === 80 || port === 443 ? name : `${name}:${port}`
      if (hosts.includes(host) || hosts.includes(`${name}:${port}`)) return true
      if (refused.size < MAX_NAMED_HOSTS) refused.add(host)
      return false
    },
  })
  // The server forgets a connection once it has become a tunnel.
  const connections = new Set<Socket>()
  server.on('connection', (connection) => {
    connections.add(connection.once('close', () => connections.delete(connection)))
  })
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening')
  return {
    refused,
    tcp: socket ? undefined : { port: (server.address() as AddressInfo).port, token },
    close() {
      server.close()
      for (const connection of connections) connection.destroy()
    },
  }
}
