import { callHost, type HostFetch } from './client'

export interface Ownership {
  /** The id of the `zod-bg` that holds the truth. Null when SQLite does. */
  owner: string | null
  /** `lost` waits for the owner to fill it again; `restored` waits for the owner to load it. */
  state: 'current' | 'lost' | 'restored'
  /** The last outbox number that was applied. */
  shipped: number
  /** Rises with every change to the rows. */
  rev: number
}

export interface ArchiveStatus extends Ownership {
  empty: boolean
  /** Another `zod-bg` is taking over, and waits for the owner's last changes. */
  claimed: boolean
}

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

export interface SearchQuery {
  /** Any text. Every word must occur. Blank, with `since`, gives everything from that time on. */
  query: string
  since?: number
  limit?: number
  /** About how long each snippet may be. */
  snippetChars?: number
}

export interface Hit {
  /** What matched: a message, a session's title, or a run. */
  kind: 'message' | 'session' | 'run'
  title: string
  /** Plain text around the first match. */
  snippet: string
  at: number
  role: 'user' | 'assistant' | null
  sessionId: string | null
  messageId: string | null
  runId: string | null
}

/** Newest first. */
export function search(hostFetch: HostFetch, query: SearchQuery): Promise<Hit[]> {
  return callHost(hostFetch, '/api/search', query)
}
