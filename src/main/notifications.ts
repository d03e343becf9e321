import { Notification } from 'electron'
import {
  announcementsOf,
  takeNotices,
  type Announcement,
} from '@core/delivery/channels/notification'
import type { Destination } from '@core/schema/destination'
import type { Store } from '@core/store/port'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { escapeMarkup } from '@core/util/text'
import { log } from './log'
import type { Overview } from './overview'

// A notification that has been garbage-collected no longer reports its click.
const KEPT = 50
const kept: Notification[] = []

let lastFailure: string | null = null
export const notificationFailure = (): string | null => lastFailure

interface Options {
  store: Store
  overview: Overview
  /** How long a notice may wait for the runs that are still in progress. */
  gatherMs: number
  open(destination: Destination): void
}

/** Returns when to call again, if notices were delayed so that they can be shown together. */
export async function showNotices(options: Options): Promise<number | null> {
  const { store, overview, gatherMs, open } = options
  const [oldest] = await list(store, queries.notices({ limit: 1 }))
  if (!oldest) return null
  const showAt = oldest.createdAt + gatherMs
  if (Date.now() < showAt && (overview.running > 0 || (await anyReady(store)))) return showAt

  const notices = await takeNotices(store)
  if (overview.settings.notifications && Notification.isSupported()) {
    for (const announcement of announcementsOf(notices)) show(announcement, open)
  }
  return null
}

async function anyReady(store: Store): Promise<boolean> {
  const ready = await store.scan(queries.readyRuns('schedule', { to: Date.now(), limit: 1 }))
  return ready.length > 0
}

function show({ title, body, destination }: Announcement, open: Options['open']): void {
  // Linux reads a notification's body, though not its title, as markup.
  const text = process.platform === 'linux' ? escapeMarkup(body) : body
  const notification = new Notification({ title, body: text })
  notification.on('click', () => open(destination))
  notification.on('show', () => (lastFailure = null))
  notification.on('failed', (_, reason) => {
    lastFailure = reason
    log.warn(`A notification was not shown: ${reason}`)
  })
  notification.show()
  if (kept.push(notification) > KEPT) kept.shift()
}
