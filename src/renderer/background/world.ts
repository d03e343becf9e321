import { systemClock, type Clock } from '@core/ports/clock'
import type { HostFetch } from '@core/ports/host'
import { keepArchived, type Archive } from './archive'
import { appFetch } from './bridge-fetch'
import { openLocalStore, type LocalStore } from './local-store'

export const isDesktop = location.protocol === 'app:'

/** What the page, the worker and the bridge page all stand on. */
export interface BaseWorld {
  store: LocalStore
  clock: Clock
  hostFetch: HostFetch
  /** Nothing may run before `archive.settled`. */
  archive: Archive
}

export function openWorld(): BaseWorld {
  const store = openLocalStore()
  const hostFetch: HostFetch = isDesktop ? appFetch : (path, init) => fetch(path, init)
  const archive = keepArchived({ store, hostFetch, takeOver: isDesktop ? 'always' : 'ask' })
  return { store, clock: systemClock, hostFetch, archive }
}
