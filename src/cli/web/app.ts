import { upgradeWebSocket } from '@hono/node-server'
import type { Store } from '@core/store/port'
import { connectStore } from '@core/store/remote'
import type { Host } from '@host/host'
import { Hono } from 'hono'
import type { WSEvents } from 'hono/ws'
import { guard } from './guard'
import { announceMode, pageFiles, pageHeaders } from './pages'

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
    .use(announceMode('browser'))
    .use(guard(port, token))
    .get(
      '/api/attach',
      upgradeWebSocket(() => borrowStore(host, tabs)),
    )
    .get('/api/ping', (c) => c.body(null, 204))
    .all('/api/*', (c) => host.handle(c.req.raw))
    .use(pageHeaders, pageFiles)
}
