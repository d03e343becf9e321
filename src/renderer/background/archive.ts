import { callHost, type HostFetch } from '@core/api/client'
import { InputError, messageOf } from '@core/util/errors'
import { changeHead, readHead, type Link } from './archive-moves'
import { syncArchive } from './archive-round'
import type { LocalStore } from './local-store'
import type { Head } from './local-store-db'
import { readBacklog } from './outbox'

// Commits that come this close together travel as one shipment.
const GATHER_MS = 100
// In a burst of runs, fewer shipments save syncs, and a row that changes twice travels once.
const BUSY_GATHER_MS = 500
const BUSY_COMMITS = 4
// How soon a takeover, a restore or a lost archive is noticed when nothing is being written.
const CHECK_MS = 2_000

export interface OwnershipStatus {
  /** `unreadable` when the `zod-bg` itself does not open. */
  state: Head['state'] | 'unknown' | 'unreadable'
  untold: boolean
  replaced?: boolean
  /** This store owns the profile, and is closed only because a backup is being restored. */
  restoring: boolean
  /** Why the host refused the last attempt. Being unable to reach it does not count. */
  problem: string | null
}

export interface Archive {
  /** Ownership is settled, or the host is out of reach and the last known status applies. */
  settled: Promise<void>
  /** While false, commits are refused and no runner should tick. */
  isOwner(): boolean
  ownership(): OwnershipStatus
  /** Returns a function that stops it. */
  onChange(listener: () => void): () => void
  /** Resolves when everything committed so far is in the archive. */
  flush(): Promise<void>
  /** Takes the profile from whoever has it. */
  useHere(): Promise<void>
  /** The user has been told that the archive was loaded. */
  dismissLoadNotice(): Promise<void>
  /** Commits that are not in the archive yet, and when the oldest was made. */
  lag(): Promise<{ commits: number; since: number | null }>
}

interface Options {
  store: LocalStore
  hostFetch: HostFetch
  /** A browser asks first, because another browser may be using the profile. */
  takeOver: 'always' | 'ask'
}

/** Settles who owns the profile, and from then on ships the outbox. Every context may call it. */
export function keepArchived({ store, hostFetch, takeOver }: Options): Archive {
  const link: Link = { store, hostFetch }
  const listeners = new Set<() => void>()
  let ownership: OwnershipStatus = {
    state: 'unknown',
    untold: false,
    restoring: false,
    problem: null,
  }
  let timer: ReturnType<typeof setTimeout> | undefined
  /** The commits that wait for the next round. */
  let gathered = 0
  let restoring = false

  async function refresh(problem = ownership.problem): Promise<void> {
    const next = await readHead(link).then(
      ({ state, untold, replaced }): OwnershipStatus => ({
        state,
        untold,
        replaced,
        restoring,
        problem,
      }),
      (error): OwnershipStatus => ({
        state: 'unreadable',
        untold: false,
        restoring,
        problem: messageOf(error),
      }),
    )
    if (JSON.stringify(next) === JSON.stringify(ownership)) return
    ownership = next
    for (const listener of listeners) listener()
  }

  /** The lock spans the page, the worker and the bridge, and a killed context gives it up. */
  async function round(mayTakeOver = takeOver === 'always'): Promise<void> {
    try {
      await navigator.locks.request('zod-archive', () =>
        syncArchive(link, mayTakeOver, (is) => (restoring = is)),
      )
      await refresh(null)
    } catch (error) {
      await refresh(error instanceof InputError ? messageOf(error) : null)
      throw error
    }
  }

  // What fails stays in the outbox, and the next check tries again.
  const tryRound = (): Promise<void> => round().catch(() => undefined)

  function checkIn(delayMs: number): void {
    clearTimeout(timer)
    timer = setTimeout(async () => {
      gathered = 0
      // The round may have to wait for a long load, which the user should see meanwhile.
      await refresh()
      await tryRound()
      if (gathered === 0) checkIn(CHECK_MS)
    }, delayMs)
  }

  store.onChange(() => {
    gathered++
    if (gathered === 1) checkIn(GATHER_MS)
    if (gathered === BUSY_COMMITS) checkIn(BUSY_GATHER_MS)
  })
  checkIn(CHECK_MS)

  return {
    // A damaged archive is set aside by the request that meets it, so the second try gets through.
    settled: round().catch(tryRound),
    isOwner: () => ownership.state === 'open',
    ownership: () => ownership,
    onChange(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
    flush: () => round(),
    useHere: () => round(true),
    dismissLoadNotice: () => changeHead(link, { untold: false, replaced: false }),
    async lag() {
      const { id } = await readHead(link)
      const { owner, shipped } = await callHost(link.hostFetch, 'POST /api/archive/status', {
        storeId: id,
      })
      return readBacklog(store.db, owner === id ? shipped : 0)
    },
  }
}
