import type { HostFetch } from '@core/api/client'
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

/** A browser says only "Failed to fetch". */
const webFetch: HostFetch = (path, init) =>
  fetch(path, init).catch((cause: unknown) => {
    if (init?.signal?.aborted) throw cause
    throw new Error('`zod web` is not running, or cannot be reached.', { cause })
  })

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
