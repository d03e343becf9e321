import type { HostFetch } from '@core/api/client'
import { MODE_HEADER } from '@core/runner/thin-client'
import { systemClock, type Clock } from '@core/util/clock'
import { keepArchived, type Archive } from './archive'
import { appFetch } from './bridge-fetch'
import { openLocalStore, type LocalStore } from './local-store'

export const isDesktop = location.protocol === 'app:'

/** What the page, the worker and the bridge page have in common. */
export interface Services {
  store: LocalStore
  clock: Clock
  hostFetch: HostFetch
  /** Nothing may run before `archive.settled`. */
  archive: Archive
}

const webFetch: HostFetch = async (path, init) => {
  const response = await fetch(path, init).catch((cause: unknown) => {
    if (init?.signal?.aborted) throw cause
    // A browser says only "Failed to fetch".
    throw new Error('`zod web` is not running, or cannot be reached.', { cause })
  })
  // A daemon has taken over this address. A worker has no `reload`, and its page replaces it.
  if (response.headers.get(MODE_HEADER) === 'server') location.reload?.()
  return response
}

const PING_LIMIT_MS = 5_000

export const isWebHostUp = (): Promise<boolean> =>
  fetch('/api/ping', { cache: 'no-store', signal: AbortSignal.timeout(PING_LIMIT_MS) }).then(
    ({ ok }) => ok,
    () => false,
  )

export function openServices(): Services {
  const store = openLocalStore()
  const hostFetch = isDesktop ? appFetch : webFetch
  const archive = keepArchived({ store, hostFetch, takeOver: isDesktop ? 'always' : 'ask' })
  return { store, clock: systemClock, hostFetch, archive }
}
