import { callHost } from '../call-host'
import type { HostFetch } from '../ports/host'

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
