import type { Database } from 'better-sqlite3'

/** Removes the words of deleted rows from the search index. */
export async function compactDatabase(db: Database): Promise<void> {
  db.exec("INSERT INTO search (search) VALUES ('optimize')")
}
