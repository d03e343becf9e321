import type { Database } from 'better-sqlite3'
import type { Hit, SearchQuery } from '@core/api/types'
import type { Message, Run, Session, Table, Tables } from '@core/schema'
import { searchableOf, tokensOf } from '../sqlite/search-words'
import { inSnapshot, sql } from '../sqlite/statements'
import { getRow } from '../sqlite/store'
import { unpack, type Packed } from '../sqlite/values'
import { snippetOf } from './snippet'

const MAX_WORDS = 32
const MAX_WORD_CHARS = 200
/** A task's run delivers `RUN-prompt` and `RUN-reply`. A chat turn has no `RUN-prompt`. */
const IN_A_CHAT = `tbl = 'messages' AND NOT EXISTS (
  SELECT 1 FROM rows AS prompt
  WHERE prompt.key = replace(rows.key, '-reply ', '-prompt ') AND prompt.key GLOB '*-prompt ')`

export function searchArchive(
  db: Database,
  request: SearchQuery,
  { chatsOnly = false } = {},
): Hit[] {
  // One snapshot, as another process may be deleting rows and their texts.
  return inSnapshot(db, () => findHits(db, request, chatsOnly))
}

function findHits(db: Database, request: SearchQuery, chatsOnly: boolean): Hit[] {
  const { query, since, limit = 50, snippetChars = 160 } = request
  const words = query
    .split(/\s+/)
    .map((word) => tokensOf(word.slice(0, MAX_WORD_CHARS)))
    .filter((tokens) => tokens.length > 0)
    .slice(0, MAX_WORDS)
  if (words.length === 0 && (query.trim() !== '' || since === undefined)) return []

  const hits = new Map<string, Hit>()
  // A run repeats its message, and a title repeats a first message: each pair is one hit.
  for (const n of matches(db, words, since ?? 0, limit * 3, chatsOnly)) {
    const row = sql<Packed & { tbl: Table }>(
      db,
      'SELECT tbl, value, texts FROM rows WHERE n = ?',
    ).get(n)
    if (!row) continue
    const value = unpack(db, row)
    const { text = '', at = 0 } = searchableOf(row.tbl, value) ?? {}
    const hit = {
      ...placeOf(db, row.tbl, value),
      at,
      snippet: snippetOf(text, words, snippetChars),
    }
    const key = hit.messageId ?? hit.runId ?? `title/${hit.sessionId}`
    if (!hits.has(key) || hit.kind === 'message') hits.set(key, hit)
  }
  for (const hit of hits.values()) if (hit.messageId) hits.delete(`title/${hit.sessionId}`)
  return [...hits.values()].slice(0, limit)
}

/** Tokens hold no quote, and inside quotes nothing is an operator: any text is a valid query. */
function phraseOf(tokens: string[]): string {
  const phrase = tokens.join(' ')
  // As a prefix, one letter would match nearly everything, and slowly.
  return phrase.length > 1 ? `"${phrase}"*` : `"${phrase}"`
}

function matches(
  db: Database,
  words: string[][],
  since: number,
  limit: number,
  chatsOnly: boolean,
): number[] {
  const only = chatsOnly ? `AND ${IN_A_CHAT}` : ''
  const newest = `searchable_at >= @since ${only} ORDER BY searchable_at DESC, n DESC LIMIT @limit`
  if (words.length === 0) {
    return sql<number>(db, `SELECT n FROM rows WHERE ${newest}`).pluck().all({ since, limit })
  }
  return sql<number>(
    db,
    `SELECT n FROM search CROSS JOIN rows ON n = search.rowid WHERE search MATCH ? AND ${newest}`,
  )
    .pluck()
    .all(words.map(phraseOf).join(' '), { since, limit })
}

function placeOf(db: Database, table: Table, value: Tables[Table]): Omit<Hit, 'at' | 'snippet'> {
  const nowhere = { role: null, sessionId: null, messageId: null, runId: null }
  if (table === 'sessions') {
    return { ...nowhere, kind: 'session', title: (value as Session).title, sessionId: value.id }
  }
  if (table === 'messages') {
    const message = value as Message
    return {
      kind: 'message',
      title: getRow(db, 'sessions', message.sessionId)?.value.title ?? '',
      role: message.role,
      sessionId: message.sessionId,
      messageId: message.id,
      runId: (message.role === 'assistant' && message.report?.runId) || null,
    }
  }
  const { id, title, sessionId, messageId } = value as Run
  // A run can outlive the session that it was delivered to.
  const delivered = messageId && getRow(db, 'messages', messageId) && { sessionId, messageId }
  return { ...nowhere, kind: 'run', title, runId: id, ...(delivered || {}) }
}
