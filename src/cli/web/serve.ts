import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createAdaptorServer } from '@hono/node-server'
import type { Store } from '@core/store/port'
import { InputError, messageOf } from '@core/util/errors'
import { openHost } from '@host/host'
import { startEvents } from '@host/listeners'
import { startUpkeep } from '@host/upkeep'
import open from 'open'
import { WebSocketServer } from 'ws'
import { hostOptions } from '../action'
import { stopSignal } from '../lifetime'
import { note } from '../output/text'
import { createWebApp } from './app'
import { profileToken } from './guard'
import { announce, confirmInTerminal } from './terminal'

/** The port is part of the origin, under which the browser keeps its data, so it never varies. */
const DEFAULT_PORT = 7_963

const log = { info: () => {}, warn: note, error: note }

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening')
    return (server.address() as AddressInfo).port
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
    const cause = isTaken ? 'another program is using it' : messageOf(error)
    throw new InputError(`Port ${port} cannot be used: ${cause}. Pick another with --port.`)
  }
}

/** Serves browser mode until a signal stops it. */
export async function serveWeb(options: { port?: number; open: boolean }): Promise<void> {
  async function show(url: string): Promise<void> {
    if (options.open) await open(url).catch(() => note('No browser could be opened.'))
  }
  const terminal = hostOptions(log)
  const host = await openHost({
    ...terminal,
    holder: 'app',
    confirm: confirmInTerminal,
    // It is printed as well, because over SSH the browser is on another computer.
    openExternal: (url) => terminal.openExternal(url).then(() => show(url)),
  })
  const sockets = new WebSocketServer({ noServer: true })
  let fetch: (request: Request, env: unknown) => Response | Promise<Response>
  const server = createAdaptorServer({
    fetch: (request, env) => fetch(request, env),
    overrideGlobalObjects: false,
    websocket: { server: sockets },
  }) as Server

  const tabs = new Set<Store>()
  const stopUpkeep = startUpkeep(host, {
    retains: false,
    isTicking: () => tabs.size > 0,
    onError: (error) => log.error(messageOf(error)),
  })
  const events = startEvents(host)
  try {
    const token = profileToken(terminal.home)
    const port = await listen(server, options.port ?? DEFAULT_PORT)
    fetch = createWebApp(host, tabs, port, token).fetch
    const stopped = stopSignal()
    const url = `http://127.0.0.1:${port}/?token=${token}`
    announce(url, port)
    await show(url)
    await stopped
  } finally {
    await events.close()
    await stopUpkeep()
    for (const socket of sockets.clients) socket.terminate()
    server.close()
    server.closeAllConnections()
    await host.close()
  }
}
