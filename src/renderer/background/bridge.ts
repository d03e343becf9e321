import { createBirpc } from 'birpc'
import type { Store } from '@core/store/port'
import { serveStore, type RpcChannel } from '@core/store/remote'
import type { BridgeCalls, BridgeEvents } from '../../preload/api'
import { broadcastOrder } from './bridge-orders'
import { publishLive } from './live'
import { openServices } from './services'

const { store, archive } = openServices()

const calls: BridgeCalls = {
  ready: () => archive.settled,
  flush: () => archive.flush(),
  order: broadcastOrder,
  live: publishLive,
}

/** Main's commits whose change event has not arrived yet. Main is not told of those. */
let echoes = 0

const commit: Store['commit'] = async (batch) => {
  const committed = await store.commit(batch)
  if (committed) echoes++
  return committed
}

const channelOf = (port: MessagePort): RpcChannel => ({
  post: (message) => port.postMessage(message),
  on: (listener) => (port.onmessage = ({ data }) => listener(data)),
})

// The preload passes on the ports that main sends.
window.addEventListener('message', ({ source, ports: [forStore, forCalls] }) => {
  if (source !== window || !forStore || !forCalls) return
  serveStore({ ...store, commit }, channelOf(forStore))
  const main = createBirpc<BridgeEvents, BridgeCalls>(calls, {
    ...channelOf(forCalls),
    eventNames: ['changed'],
  })
  store.onChange(() => (echoes > 0 ? echoes-- : main.changed()))
})
