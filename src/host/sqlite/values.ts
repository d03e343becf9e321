// How a row's value is stored: its long texts in the `texts` table, and history deflated.
import { createHash } from 'node:crypto'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import type { Database } from 'better-sqlite3'
import { isOpen, type Run, type Table, type Tables } from '@core/schema'
import { extractTexts, restoreTexts } from '@core/store/shared-texts'
import { sql } from './statements'

/** The `value` and `texts` columns of a row. */
export interface Packed {
  /** JSON, or JSON that is deflated. */
  value: string | Buffer
  /** The ids of its texts, as a JSON array. */
  texts: string | null
}

/**
 * What rows have in common, as a preset dictionary for deflate. A short row hardly compresses
 * without one. Stored rows cannot be read with any other, so this must never change.
 */
const DICTIONARY = Buffer.from(
  [
    '{"type":"tool","call":{"id":"call_","name":"fetch_url","arguments":{"url":"https://"}},"label":"","state":"finished","result":{"status":"ok","text":"',
    '{"key":"@watch","scope":"@watch","round":0,"type":"watch","shown":{"kind":"text","name":"What changed (- before, + now)","text":"',
    '"watch":{"source":{"kind":"url","url":"https://"},"stopAfterReport":false},"status":"quiet","quietSince":"error":{"message":"',
    '{"taskId":"","pinned":false,"unread":true,"written":false,"model":null,"grants":[],"typedHosts":[],"nextPosition":2,"id":"","createdAt":,"updatedAt":,"title":"',
    '{"id":"-prompt","role":"user","origin":"task","text":"","attachments":[],"sessionId":"","position":0,"createdAt":',
    '{"key":"main/0","scope":"main","round":0,"type":"model","startedAt":,"reply":{"text":"\\u00000","reasoning":"","toolCalls":[],"usage":{"inputTokens":,"outputTokens":,"cachedTokens":,"costUsd":0.00},"model":{"providerId":"environment","model":""},"protocol":"chat","demo":false,"notes":[]},"tookMs":,"id":"/main/0","runId":"',
    '-reply","role":"assistant","text":"\\u00000","report":{"runId":"","status":"done","reasoning":"","toolCalls":[],"harness":null,"model":{"providerId":"","model":""},"demo":false,"usage":{"inputTokens":,"outputTokens":},"error":null,"flags":[],"notes":[]},"sessionId":"","position":1,"createdAt":',
    '{"rehearsal":false,"taskId":"","sessionId":"","messageId":"-reply","count":1,"startedAt":,"finishedAt":,"runner":"daemon","plan":{"prompt":"","harness":null,"onlyIfNews":false,"watch":null,"timeZone":"UTC","model":null,"tools":null,"folders":[],"deadlineMs":900000,"runBudget":{},"permissions":["folder:*"],"historyBefore":0},"readyAt":null,"backoffMs":0,"leaseId":null,"waiting":null,"retries":[],"crashes":0,"runningMs":,"reply":"\\u00000","error":null,"flags":[],"notes":[],"usage":{"inputTokens":,"outputTokens":},"previousRunId":"","unread":true,"status":"done","dueAt":,"createdAt":,"title":"","id":"","trigger":"schedule"}',
  ].join(''),
)

/** Small buffers, because setting up the default ones takes longer than deflating a row. */
const ROW_OPTIONS = { dictionary: DICTIONARY, windowBits: 12, memLevel: 3, chunkSize: 2_048 }

/** History is most of a profile. Rows that runs keep reading and rewriting stay plain, for speed. */
function isHistory(table: Table, value: Tables[Table]): boolean {
  if (table === 'runs') return !isOpen((value as Run).status)
  return table === 'steps' || table === 'messages' || table === 'sessions'
}

/** Also counts a reference to each of its texts. Needs a transaction. */
export function pack(db: Database, table: Table, value: Tables[Table]): Packed {
  const { json, texts } = extractTexts(table, value)
  return {
    value: isHistory(table, value) ? deflateRawSync(json, ROW_OPTIONS) : json,
    texts: texts.length > 0 ? JSON.stringify(texts.map((text) => retain(db, text))) : null,
  }
}

/** Call it in the transaction that read the row, or its texts could be deleted in between. */
export function unpack<T extends Table>(db: Database, { value, texts }: Packed): Tables[T] {
  const read = sql<Buffer>(db, 'SELECT data FROM texts WHERE n = ?').pluck()
  const json = typeof value === 'string' ? value : inflateRawSync(value, ROW_OPTIONS).toString()
  const textOf = (id: number): string =>
    JSON.parse(inflateRawSync(read.get(id) as Buffer).toString()) as string
  return restoreTexts<T>(json, idsIn(texts).map(textOf))
}

/** Drops a row's references, and the texts that then have none. Needs a transaction. */
export function release(db: Database, { texts }: Packed): void {
  for (const id of idsIn(texts)) {
    sql(db, 'DELETE FROM texts WHERE n = ? AND refs = 1').run(id)
    sql(db, 'UPDATE texts SET refs = refs - 1 WHERE n = ?').run(id)
  }
}

const idsIn = (texts: string | null): number[] => (texts ? (JSON.parse(texts) as number[]) : [])

function retain(db: Database, text: string): number {
  // As JSON, since a lone surrogate would not survive UTF-8.
  const json = JSON.stringify(text)
  const hash = createHash('sha256').update(json).digest().subarray(0, 16)
  const known = sql<number>(db, 'UPDATE texts SET refs = refs + 1 WHERE hash = ? RETURNING n')
    .pluck()
    .get(hash)
  if (known !== undefined) return known
  // Compressing a very long text, such as an image, would hold up the scheduler.
  const data = deflateRawSync(json, { level: json.length > 1_000_000 ? 0 : 6, memLevel: 5 })
  return Number(sql(db, 'INSERT INTO texts VALUES (NULL, ?, 1, ?)').run(hash, data).lastInsertRowid)
}
