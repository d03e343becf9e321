import { announcementsOf, takeNotices } from '@core/delivery/channels/notification'
import { readSettings } from '@core/store/settings'
import type { Services } from './services'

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
}
