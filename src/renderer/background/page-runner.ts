import { startHousekeeping } from '@core/runner/housekeeping'
import { expireLeases } from '@core/runs/lease'
import { startRunner, type Runner } from './runner'
import { isDesktop, type Services } from './services'
import type { Sync } from './worker-messages'
import { registerWorker } from './worker-takeover'

/** A worker stops 30 s after its last message. */
const KEEP_ALIVE_MS = 20_000
/** Every open page holds it, and the browser takes it from one that has gone. */
const PAGE_LOCK = 'zod-page'

export interface PageRunner extends Runner {
  /** Tells the worker that there may be new work to stay alive for. */
  sync(): Promise<void>
}

/** Starts the page's own runner and the service worker, and keeps the worker alive. */
export function startPageRunner(services: Services): PageRunner {
  let hasWorker = true
  let mainRuns = false
  const runner = startRunner(services, 'page', () => !hasWorker && !mainRuns)

  // Some private windows have no service workers. The page then does the work alone.
  const registered = registerWorker('/sw.js').catch(() => (hasWorker = false))

  let registration: ServiceWorkerRegistration | undefined
  function post(): void {
    registration?.active?.postMessage({ type: 'sync', mainRuns } satisfies Sync)
  }
  async function sync(): Promise<void> {
    mainRuns = (await window.zod?.status())?.alwaysOn ?? false
    await registered
    registration = await navigator.serviceWorker?.ready
    post()
  }

  // On the desktop, main does it.
  const { store, clock, archive } = services
  if (!isDesktop) {
    const housekeeping = { store, clock, isOwner: archive.isOwner, onError: console.error }
    void archive.settled.then(() => startHousekeeping(housekeeping))
  }

  void sync()
  resumeOrphanedRuns(services).catch(console.error)
  setInterval(sync, KEEP_ALIVE_MS)
  navigator.serviceWorker?.addEventListener('controllerchange', sync)
  window.addEventListener('online', () => Promise.all([runner.tick(), sync()]))
  // There is no time left to requeue runs. The worker resumes them when their leases expire.
  window.addEventListener('pagehide', post)
  return { ...runner, sync }
}

/** When no other page is open, as after a reload, nobody will renew the leases that pages took. */
async function resumeOrphanedRuns({ store, clock, archive }: Services): Promise<void> {
  const openedAt = clock.now()
  await new Promise((granted) =>
    navigator.locks.request(
      PAGE_LOCK,
      { mode: 'shared' },
      (lock) => new Promise(() => granted(lock)),
    ),
  )
  const { held = [] } = await navigator.locks.query()
  if (held.filter(({ name }) => name === PAGE_LOCK).length > 1) return
  await archive.settled
  if (archive.isOwner()) await expireLeases(store, 'page', openedAt)
}
