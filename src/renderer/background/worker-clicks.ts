import type { Destination } from '@core/schema/destination'
import type { Navigate } from './worker-messages'

/** A click on a notification opens what it is about. */
export function openOnClick(worker: ServiceWorkerGlobalScope): void {
  async function open(destination: Destination): Promise<void> {
    const [tab] = await worker.clients.matchAll({ type: 'window' })
    const shown = await (tab ? tab.focus() : worker.clients.openWindow('/'))
    shown?.postMessage({ type: 'navigate', destination } satisfies Navigate)
  }
  worker.addEventListener('notificationclick', (event) => {
    event.notification.close()
    event.waitUntil(open(event.notification.data as Destination))
  })
}
