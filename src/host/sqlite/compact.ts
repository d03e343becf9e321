import { setImmediate } from 'node:timers/promises'
import type { Database } from 'better-sqlite3'
import { sql } from './statements'

const PAGES_AT_ONCE = 200

/**
 * Merges the search index, in slices. Until then, the words of deleted rows match nothing but stay in
 * the file. Erasing them with each delete would cost milliseconds a row in a large profile.
 */
export async function compactDatabase(db: Database): Promise<void> {
  const changes = (): number => sql<number>(db, 'SELECT total_changes()').pluck().get() ?? 0
  // A negative count starts a merge of everything, and a positive one continues it.
  for (let pages = -PAGES_AT_ONCE; db.open; pages = PAGES_AT_ONCE) {
    const before = changes()
    sql(db, "INSERT INTO search (search, rank) VALUES ('merge', ?)").run(BigInt(pages))
    // This is how FTS5 reports that there was nothing left to merge.
    if (changes() - before < 2) return
    await setImmediate()
  }
}
