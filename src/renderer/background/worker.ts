/// <reference lib="webworker" />
import { MINUTE_MS, sleep } from '@core/util/clock'
import { startRunner } from './runner'
import { isDesktop, openServices } from './services'
import { serveShellOffline } from './worker-cache'
import { openOnClick } from './worker-clicks'
import type { Sync } from './worker-messages'
import { showNotices } from './worker-notices'
import { takeOverAtOnce } from './worker-takeover'

declare const self: ServiceWorkerGlobalScope

/**
 * Timers do not keep a worker alive: it stops 30 s after its last event. A pending `waitUntil`
 * does, but one that is still pending after five minutes gets it killed.
 */
const LONGEST_KEEP_ALIVE_MS = 4 * MINUTE_MS

let mainRuns = false
let latestKeepAlive = 0

const services = openServices()
const { clock } = services
const { scheduler, tick } = startRunner(
  services,
  'worker',
  (settings) => !(isDesktop && (mainRuns || settings.alwaysOn)),
)

function isNeeded(forMs: number): boolean {
  if (scheduler.activeCount() > 0) return true
  // With no window, the desktop leaves coming work to main or quits. A newer worker cannot take
  // over while this one holds on.
  if (isDesktop || self.registration.waiting) return false
  return (scheduler.nextWakeAt() ?? Infinity) < clock.now() + forMs
}

/** Resolves when no run is active or due soon, or when a later call replaces this one. */
async function keepAlive(): Promise<void> {
  const mine = ++latestKeepAlive
  // The browser's limit is on elapsed time, whatever the clock does.
  const endsAt = performance.now() + LONGEST_KEEP_ALIVE_MS
  const leftMs = (): number => endsAt - performance.now()
  await tick()
  while (mine === latestKeepAlive && leftMs() > 0 && isNeeded(leftMs())) {
    await sleep(clock, 1_000)
  }
}

takeOverAtOnce(self)
self.addEventListener('message', (event) => {
  const message = event.data as Sync
  if (message.type !== 'sync') return
  mainRuns = message.mainRuns
  event.waitUntil(keepAlive())
})

// The desktop's shell is always on disk, and main shows its notifications. A fetch handler would
// also start the worker each time that the bridge page opens.
if (!isDesktop) {
  serveShellOffline(self)
  showNotices(self, services)
  openOnClick(self)
}
