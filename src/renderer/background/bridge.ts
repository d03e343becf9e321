import { createBirpc } from 'birpc'
import { serveStore, type Channel } from '@core/store/remote'
import type { BridgeCalls } from '../../preload/api'
import { giveOrder } from './bridge-orders'
import { publishLive } from './live'
import { openWorld } from './world'

const { store, archive } = openWorld()

const calls: BridgeCalls = {
  ready: () => archive.settled,
  flush: () => archive.flush(),
  order: giveOrder,
  live: publishLive,
}

const channelOf = (port: MessagePort): Channel => ({
  post: (message) => port.postMessage(message),
  on: (listener) => (port.onmessage = ({ data }) => listener(data)),
})

// The preload passes on the ports that main sends.
window.addEventListener('message', ({ source, ports: [forStore, forCalls] }) => {
  if (source !== window || !forStore || !forCalls) return
  serveStore(store, channelOf(forStore))
  createBirpc(calls, channelOf(forCalls))
})
