import { fileURLToPath } from 'node:url'
import { upgradeWebSocket } from '@hono/node-server'
import { serveStatic } from '@hono/node-server/serve-static'
import type { Store } from '@core/store/port'
import { connectStore } from '@core/store/remote'
import type { Host } from '@host/host'
import { Hono } from 'hono'
import { secureHeaders } from 'hono/secure-headers'
import type { WSEvents } from 'hono/ws'
import { guard } from './guard'

const PAGES = fileURLToPath(new URL('../renderer', import.meta.url))

/** Commands use a tab's store for as long as its socket is open. */
function borrowStore(host: Host, tabs: Set<Store>): WSEvents {
  let hear: ((message: string) => void) | undefined
  let end: (() => void) | undefined
  return {
    onOpen(_event, socket) {
      const store = connectStore({
        post: (message) => socket.send(message),
        on: (listener) => (hear = listener),
      })
      const detach = host.attach(store)
      tabs.add(store)
      end = () => {
        tabs.delete(store)
        detach()
        store.close()
      }
    },
    onMessage: ({ data }) => hear?.(String(data)),
    onClose: () => end?.(),
  }
}

/** It keeps `tabs` filled with the stores of the tabs that are connected. */
export function createWebApp(host: Host, tabs: Set<Store>, port: number, token: string): Hono {
  return new Hono()
    .use(guard(port, token))
    .get(
      '/api/attach',
      upgradeWebSocket(() => borrowStore(host, tabs)),
    )
    .get('/api/ping', (c) => c.body(null, 204))
    .all('/api/*', (c) => host.handle(c.req.raw))
    .use(secureHeaders({ xFrameOptions: 'DENY', strictTransportSecurity: false }))
    .use(async (c, next) => {
      await next()
      const isHashed = c.res.ok && c.req.path.startsWith('/assets/')
      c.header('cache-control', isHashed ? 'max-age=31536000, immutable' : 'no-store')
    })
    .use(serveStatic({ root: PAGES }))
}
