import { announcementsOf, takeNotices } from '@core/delivery/channels/notification'
import type { Destination } from '@core/schema/destination'
import { readSettings } from '@core/store/settings'
import type { Services } from './services'
import type { Navigate } from './worker-messages'

/** Browser notifications. The worker shows them, so that they also come after the tab has closed. */
export function showNotices(worker: ServiceWorkerGlobalScope, { store, archive }: Services): void {
  store.onChange(async () => {
    if (!archive.isOwner()) return
    // Taken even when they cannot be shown, or giving permission would bring up all the old ones.
    const notices = await takeNotices(store)
    if (notices.length === 0 || globalThis.Notification?.permission !== 'granted') return
    if (!(await readSettings(store)).notifications) return
    for (const { title, body, destination } of announcementsOf(notices)) {
      await worker.registration.showNotification(title, { body, data: destination })
    }
  })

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
