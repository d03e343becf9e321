import { createBirpc } from 'birpc'
import { MessageChannelMain, WebContentsView, type MessagePortMain } from 'electron'
import type { LiveEvent } from '@core/runs/context'
import type { Store } from '@core/store/port'
import { connectStore, type RpcChannel } from '@core/store/remote'
import type { BridgeCalls, BridgeEvents, Order, ToPage } from '../preload/api'
import { log } from './log'
import { ORIGIN, webPreferences } from './pages'

export interface Bridge {
  /** Opens the page whenever it is needed. A call that a crash cut off rejects. */
  store: Store
  open(): Promise<void>
  /** Closes it permanently, after waiting for the archive. */
  end(): Promise<void>
  /** Waits for the archive first, and stays open if a call arrives meanwhile. */
  closeIfIdleFor(idleMs: number): Promise<void>
  /** These two are messages for other pages. While the bridge is closed, there are none. */
  order(order: Order): void
  live(event: LiveEvent): void
}

interface Page {
  store: Store
  calls: BridgeCalls
  ready: Promise<void>
  close(): void
}

const REOPEN_DELAY_MS = 1_000

/**
 * Only a page of the app's origin can open its IndexedDB, so main reaches it through one.
 * `changed` is called whenever the store may hold something that main did not write.
 */
export function createBridge(changed: () => void): Bridge {
  let page: Page | undefined
  let pending = 0
  let usedAt = 0
  let ended = false

  async function use<T>(call: (store: Store) => Promise<T>): Promise<T> {
    if (ended) throw new Error('Zod is quitting.')
    const used = (page ??= openPage(changed, (reason) => {
      if (page !== used) return
      log.warn(`The bridge page ended (${reason}).`)
      close()
      setTimeout(changed, REOPEN_DELAY_MS)
    }))
    pending++
    try {
      await used.ready
      return await call(used.store)
    } finally {
      pending--
      usedAt = performance.now()
    }
  }

  /** What could not be shipped stays in the outbox, for the next page. */
  async function flush(): Promise<void> {
    await page?.calls.flush().catch(log.warn)
  }

  function close(): void {
    const closed = page
    page = undefined
    closed?.close()
  }

  return {
    store: {
      get: (table, id) => use((store) => store.get(table, id)),
      scan: (scan) => use((store) => store.scan(scan)),
      commit: (batch) => use((store) => store.commit(batch)),
    },
    open: () => use(async () => {}),
    async end() {
      await flush()
      ended = true
      close()
    },
    async closeIfIdleFor(idleMs) {
      const lastUse = usedAt
      if (!page || pending > 0 || performance.now() - usedAt < idleMs) return
      await flush()
      if (pending === 0 && usedAt === lastUse) close()
    },
    order: (order) => page?.calls.order(order),
    live: (event) => page?.calls.live(event),
  }
}

/** The bridge does not report main's own commits, so the caller is told here. */
export const afterCommits = (store: Store, listener: () => void): Store => ({
  ...store,
  commit: (batch) => store.commit(batch).finally(listener),
})

function openPage(changed: () => void, onGone: (reason: string) => void): Page {
  // A view that belongs to no window draws nothing, and is never counted among the windows.
  const view = new WebContentsView({
    webPreferences: { ...webPreferences(), backgroundThrottling: false },
  })
  const { webContents } = view
  const [forStore, forCalls] = [new MessageChannelMain(), new MessageChannelMain()]
  const store = connectStore(channelOf(forStore.port1))
  const calls = createBirpc<BridgeCalls, BridgeEvents>(
    { changed },
    // Loading a large archive takes as long as it takes.
    { ...channelOf(forCalls.port1), eventNames: ['order', 'live'], timeout: -1 },
  )

  async function load(): Promise<void> {
    await webContents.loadURL(`${ORIGIN}/bridge.html`)
    webContents.postMessage('bridge' satisfies keyof ToPage, null, [forStore.port2, forCalls.port2])
    await calls.ready()
    // Nobody was listening while there was no page.
    changed()
  }

  const ready = load()
  ready.catch((error) => onGone(String(error)))
  webContents.on('render-process-gone', (_, { reason }) => onGone(reason))
  webContents.on('destroyed', () => onGone('closed'))
  return {
    store,
    calls,
    ready,
    close() {
      store.close()
      calls.$close(new Error('The bridge page has closed.'))
      if (!webContents.isDestroyed()) view.webContents.close()
    },
  }
}

const channelOf = (port: MessagePortMain): RpcChannel => ({
  post: (message) => port.postMessage(message),
  on: (listener) => port.on('message', ({ data }) => listener(data)).start(),
})
