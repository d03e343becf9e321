import { DEFAULT_SETTINGS, type Settings } from '../schema'
import type { Store } from './port'
import { read, transact } from './transact'

export async function readSettings(store: Store): Promise<Settings> {
  return { ...DEFAULT_SETTINGS, ...(await read(store, 'settings', 'app')) }
}

export async function updateSettings(store: Store, change: Partial<Settings>): Promise<void> {
  await transact(store, async (tx) => {
    tx.put('settings', { ...(await tx.get('settings', 'app')), ...change, id: 'app' })
  })
}

export const isPaused = ({ pausedUntil }: Settings, now: number): boolean =>
  (pausedUntil ?? 0) > now
