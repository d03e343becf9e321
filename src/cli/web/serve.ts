import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createAdaptorServer } from '@hono/node-server'
import { InputError, messageOf } from '@core/errors'
import { openHost } from '@host/host'
import { defaultHome } from '@host/profile'
import cron from 'node-cron'
import open from 'open'
import { WebSocketServer } from 'ws'
import { createWebApp } from './app'
import { profileToken } from './guard'
import { announce, confirmInTerminal } from './terminal'

/** The port is part of the origin, under which the browser keeps its data, so it never varies. */
const DEFAULT_PORT = 7_963
const FIRST_HOUSEKEEPING_MS = 30_000

const log = { info: () => {}, warn: console.error, error: console.error }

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
  const home = defaultHome(process.env)
  const host = await openHost({
    home,
    env: process.env,
    log,
    holder: 'app',
    confirm: confirmInTerminal,
    async openExternal(url) {
      // Over SSH the browser is on another computer.
      console.log(`Open this address to go on: ${url}`)
      if (options.open) await open(url)
    },
  })
  const sockets = new WebSocketServer({ noServer: true })
  let fetch: (request: Request, env: unknown) => Response | Promise<Response>
  const server = createAdaptorServer({
    fetch: (request, env) => fetch(request, env),
    overrideGlobalObjects: false,
    websocket: { server: sockets },
  }) as Server

  const housekeep = (): Promise<void> => host.housekeep().catch((e) => log.error(messageOf(e)))
  const nightly = cron.schedule('30 3 * * *', housekeep)
  const first = setTimeout(housekeep, FIRST_HOUSEKEEPING_MS)
  try {
    const token = profileToken(home)
    const port = await listen(server, options.port ?? DEFAULT_PORT)
    fetch = createWebApp(host, port, token).fetch
    const stopped = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => once(process, name)))
    const url = `http://127.0.0.1:${port}/?token=${token}`
    announce(url, port)
    if (options.open) await open(url).catch(() => log.warn('No browser could be opened.'))
    await stopped
  } finally {
    clearTimeout(first)
    await nightly.destroy()
    for (const socket of sockets.clients) socket.terminate()
    server.close()
    server.closeAllConnections()
    await host.close()
  }
}
