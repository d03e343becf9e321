import { watch, type FSWatcher } from 'node:fs'
import { SECOND_MS, sleep, systemClock } from '@core/util/clock'
import type { TaskListener } from '../listener'
import { createScanner } from './scan'

/** For a network drive, which sends no notifications. */
const RESCAN_MS = 30 * SECOND_MS
const PENDING_RESCAN_MS = SECOND_MS
const MIN_REST_MS = 200
/** Each takes a handle from a pool that all of the user's programs share. The rest are rescanned. */
const MAX_WATCHED_FOLDERS = 500

/** A notification only says when to look. What is new always comes from comparing a listing. */
export async function listen(listener: TaskListener<'file'>): Promise<void> {
  const { signal } = listener
  const scanner = createScanner(listener, () => performance.now())
  let changed = new AbortController()
  const watchers: FSWatcher[] = []
  const notice = (): void => changed.abort()
  signal.addEventListener('abort', notice)

  function watchFolder(path: string): void {
    if (watchers.length >= MAX_WATCHED_FOLDERS) return
    try {
      watchers.push(watch(path, { persistent: false }, notice).on('error', notice))
    } catch {
      // The rescan covers a folder that cannot be watched.
    }
  }

  try {
    while (!signal.aborted) {
      changed = new AbortController()
      // They are made anew each time, since a watcher dies in silence with its folder.
      watchers.splice(0).forEach((watcher) => watcher.close())
      const { isPending, listingMs } = await scanner.scan(watchFolder)
      // However often a large folder changes, looking at it takes a fifth of the time at most.
      await sleep(systemClock, Math.max(MIN_REST_MS, 4 * listingMs), signal)
      const restMs = isPending ? PENDING_RESCAN_MS - MIN_REST_MS : RESCAN_MS
      await sleep(systemClock, restMs, changed.signal).catch(() => undefined)
    }
  } finally {
    watchers.forEach((watcher) => watcher.close())
  }
}
