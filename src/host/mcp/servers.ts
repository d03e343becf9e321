import type { HostContext } from '../base/context'
import { NotBegun } from '../tools/tool'
import type { Connection } from './connection'
import type { Registry, Server } from './registry'

export interface Servers {
  /** Loads the MCP SDK, but starts nothing. */
  connectionTo(server: Server): Promise<Connection>
  /** Undefined for a server that this host has not used. */
  peek(server: Server): Connection | undefined
  /** Starts it to learn its tools. A failure is left in its status. */
  probe(server: Server): Promise<void>
  /** Stops those that were removed, replaced or switched off, by this process or another. */
  sweep(): Promise<void>
}

export function createServers(context: HostContext, registry: Registry): Servers {
  const connections = new Map<string, Connection>()
  let closed = false

  async function connectionTo(server: Server): Promise<Connection> {
    const { Connection } = await import('./connection')
    if (closed) throw new NotBegun('Zod is closing.')
    const connection = connections.get(server.id) ?? new Connection(context, registry, server)
    connections.set(server.id, connection)
    return connection
  }

  async function stopAllBut(wanted: Server[]): Promise<void> {
    const unwanted = [...connections].filter(([id]) => !wanted.some((server) => server.id === id))
    for (const [id] of unwanted) connections.delete(id)
    await Promise.all(unwanted.map(([, connection]) => connection.stop()))
  }

  context.onClose(() => {
    closed = true
    return stopAllBut([])
  })

  return {
    connectionTo,
    peek: (server) => connections.get(server.id),
    probe: async (server) =>
      void (await (await connectionTo(server)).open().catch(() => undefined)),
    sweep: () => stopAllBut(registry.all().filter((server) => server.enabled)),
  }
}
