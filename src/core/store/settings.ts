import { DEFAULT_SETTINGS, UNTIL_RESUMED, type Settings } from '../schema'
import { mergeOrRefuse } from './merge-edit'
import type { Store } from './port'
import { read, transact } from './transact'

export async function readSettings(store: Store): Promise<Settings> {
  return { ...DEFAULT_SETTINGS, ...(await read(store, 'settings', 'app')) }
}

/** With `base`, the values that the change started from, it refuses to overwrite a newer change. */
export async function updateSettings(
  store: Store,
  change: Partial<Settings>,
  base?: Partial<Settings>,
): Promise<void> {
  await transact(store, async (tx) => {
    const saved = await tx.get('settings', 'app')
    const resumed = saved?.moved && 'pausedUntil' in change && { moved: false }
    if (base) mergeOrRefuse('This setting', base, change, { ...DEFAULT_SETTINGS, ...saved })
    tx.put('settings', { ...saved, ...resumed, ...change, id: 'app' })
  })
}

/** For the copy that stays behind. Resuming ends it like any other pause. */
export const pauseAsMoved = (store: Store): Promise<void> =>
  updateSettings(store, { pausedUntil: UNTIL_RESUMED, moved: true })

export const isPaused = ({ pausedUntil }: Settings, now: number): boolean =>
  (pausedUntil ?? 0) > now
