import { DEFAULT_SETTINGS, type Settings } from '../schema'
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
    if (base) mergeOrRefuse('This setting', base, change, { ...DEFAULT_SETTINGS, ...saved })
    tx.put('settings', { ...saved, ...change, id: 'app' })
  })
}

export const isPaused = ({ pausedUntil }: Settings, now: number): boolean =>
  (pausedUntil ?? 0) > now
