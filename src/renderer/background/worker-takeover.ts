// How a new service worker takes the place of the old one: the page's half, and the worker's.
import type { TakeOver } from './worker-messages'

/** By then the page has loaded its files, and no longer keeps the old worker busy. */
const REMIND_AFTER_MS = 2_000

/**
 * Chromium forgets a `skipWaiting()` if a request restarts the old worker just as it is stopped, and
 * the new one then waits for up to five minutes. So a worker that still waits is told to ask again.
 */
export async function registerWorker(url: string): Promise<void> {
  const registration = await navigator.serviceWorker.register(url)
  const remind = (): unknown =>
    setTimeout(
      () => registration.waiting?.postMessage({ type: 'take-over' } satisfies TakeOver),
      REMIND_AFTER_MS,
    )
  const follow = (): void => registration.installing?.addEventListener('statechange', remind)
  registration.onupdatefound = follow
  follow()
  remind()
}

export function takeOverAtOnce(worker: ServiceWorkerGlobalScope): void {
  worker.addEventListener('install', () => void worker.skipWaiting())
  worker.addEventListener('message', ({ data }) => {
    if ((data as TakeOver).type === 'take-over') void worker.skipWaiting()
  })
  worker.addEventListener('activate', (event) => event.waitUntil(worker.clients.claim()))
}
