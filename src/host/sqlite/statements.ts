import type { Database, Statement } from 'better-sqlite3'
import { DISK_FULL } from '@core/store/archive'
import { InputError } from '@core/util/errors'
import { hasCode } from './database'

const prepared = new WeakMap<Database, Map<string, Statement>>()

/** Prepared on first use and kept, so that a short command pays only for what it runs. */
export function sql<Result = unknown>(db: Database, text: string): Statement<unknown[], Result> {
  let statements = prepared.get(db)
  if (!statements) prepared.set(db, (statements = new Map()))
  let statement = statements.get(text)
  if (!statement) statements.set(text, (statement = db.prepare(text)))
  return statement as Statement<unknown[], Result>
}

/** One synced transaction. It takes the write lock first, so what `work` reads cannot go stale. */
export function inTransaction<Result>(db: Database, work: () => Result): Result {
  sql(db, 'BEGIN IMMEDIATE').run()
  try {
    const result = work()
    sql(db, 'COMMIT').run()
    return result
  } catch (error) {
    if (db.inTransaction) sql(db, 'ROLLBACK').run()
    throw hasCode(error, /^SQLITE_FULL/) ? new InputError(DISK_FULL) : error
  }
}

/** All that `work` reads is from one moment. */
export function inSnapshot<Result>(db: Database, work: () => Result): Result {
  sql(db, 'BEGIN').run()
  try {
    return work()
  } finally {
    if (db.inTransaction) sql(db, 'COMMIT').run()
  }
}
