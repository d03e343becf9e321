import { callHost } from '../call-host'
import type { HostFetch } from '../ports/host'

export interface Backup {
  name: string
  /** `replaced` holds what a takeover or a restore put aside. */
  kind: 'daily' | 'manual' | 'replaced'
  at: number
  bytes: number
}

/** Newest first. */
export function listBackups(hostFetch: HostFetch): Promise<Backup[]> {
  return callHost(hostFetch, '/api/backups')
}

export function backUpNow(hostFetch: HostFetch): Promise<Backup> {
  return callHost(hostFetch, '/api/backups', {})
}

/** Replaces the whole profile, after keeping it as a `replaced` backup. */
export function restoreBackup(hostFetch: HostFetch, name: string): Promise<Backup> {
  return callHost(hostFetch, '/api/backups/restore', { name })
}
