import type { Tables } from '@core/schema'

const KEY = 'zod-document'
/** A document of another version is ignored, which costs one reading of the tables. */
const VERSION = 1

/** The tables that the page holds whole. */
export const SMALL_TABLES = [
  'settings',
  'providers',
  'tasks',
  'progress',
  'harnesses',
  'memory',
] as const
export type SmallTable = (typeof SMALL_TABLES)[number]
export type DocumentRows = { [T in SmallTable | 'sessions']: Tables[T][] }

/** The page's working copy in localStorage. It paints the first frame, and has no messages. */
export interface PageDocument {
  /** The `zod-bg` that it copies, and how far into that one's outbox it is. */
  storeId: string
  place: number
  rows: DocumentRows
}

export function readDocument(): PageDocument | undefined {
  try {
    const { version, ...saved } = JSON.parse(localStorage.getItem(KEY) ?? '{}') as PageDocument & {
      version?: number
    }
    const isWhole = [...SMALL_TABLES, 'sessions' as const].every((table) =>
      saved.rows[table].every((row) => row.id),
    )
    return version === VERSION && isWhole ? saved : undefined
  } catch {
    return undefined
  }
}

export function writeDocument(saved: PageDocument): void {
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: VERSION, ...saved }))
  } catch {
    // Over the quota. The old copy goes too, or it could one day bring back deleted tasks.
    localStorage.removeItem(KEY)
  }
}
