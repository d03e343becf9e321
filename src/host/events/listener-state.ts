// What the listeners keep in SQLite: where each has got to, and what is wrong with it.
import type { Database } from 'better-sqlite3'
import type { ListenerStatus } from '@core/api/events'
import type { Task } from '@core/schema'
import { inTransaction, sql } from '../sqlite/statements'
import type { CursorChanges, Wanted } from './listener'

export interface ListenerRow extends ListenerStatus {
  config: string
  since: number
  /** Its problem is in Alerts. SQLite has no booleans. */
  alerted: 0 | 1
}

export function listenerRows(db: Database): ListenerRow[] {
  return sql<ListenerRow>(db, 'SELECT * FROM listeners').all()
}

/** Makes the table hold just these listeners. One that is gone, or has a new config, loses its cursors. */
export function keepListeners(
  db: Database,
  wanted: Pick<Wanted, 'id' | 'title' | 'config' | 'since'>[],
  now: number,
): void {
  const rows = new Map(listenerRows(db).map((row) => [row.id, row]))
  const ids = new Set(wanted.map(({ id }) => id))
  const gone = [...rows.keys()].filter((id) => !ids.has(id))
  const changed = wanted.filter(
    ({ id, title, config }) => rows.get(id)?.config !== config || rows.get(id)?.title !== title,
  )
  if (gone.length + changed.length === 0) return
  inTransaction(db, () => {
    const isNew = ({ id, config }: (typeof changed)[number]): boolean =>
      rows.get(id)?.config !== config
    for (const id of [...gone, ...changed.filter(isNew).map(({ id }) => id)]) {
      sql(db, 'DELETE FROM listeners WHERE id = ?').run(id)
      sql(db, 'DELETE FROM cursors WHERE listener = ?').run(id)
    }
    for (const { id, title, config, since = now } of changed)
      sql(
        db,
        `INSERT INTO listeners (id, title, config, since)
         SELECT ?, ?, ?, max(?, complete_since) FROM event_record WHERE true
         ON CONFLICT (id) DO UPDATE SET title = excluded.title`,
      ).run(id, title, config, since)
  })
}

/** What a task's listener listens to. */
export const configOf = ({ schedule }: Task): string =>
  JSON.stringify(Object.entries(schedule).sort())

/** Starts a listener's record anew, before the listener itself runs. Needs a transaction. */
export function resetListener(
  db: Database,
  { id, title, config }: Pick<Wanted, 'id' | 'title' | 'config'>,
  since: number,
): void {
  const insert = 'INSERT OR REPLACE INTO listeners (id, title, config, since) VALUES (?, ?, ?, ?)'
  sql(db, insert).run(id, title, config, since)
  sql(db, 'DELETE FROM cursors WHERE listener = ?').run(id)
}

export function readCursor(db: Database, listener: string, name: string): string | undefined {
  return sql<string>(db, 'SELECT value FROM cursors WHERE listener = ? AND name = ?')
    .pluck()
    .get(listener, name)
}

export function readCursors(db: Database, listener: string): Map<string, string> {
  const query = sql<[string, string]>(db, 'SELECT name, value FROM cursors WHERE listener = ?')
  return new Map(query.raw().all(listener))
}

/** Needs a transaction. */
export function writeCursors(db: Database, listener: string, changes: CursorChanges): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null)
      sql(db, 'DELETE FROM cursors WHERE listener = ? AND name = ?').run(listener, name)
    else sql(db, 'INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)').run(listener, name, value)
  }
}

/** A cursor of no listener. It stays until the user has been told, so a crash loses no alert. */
const LOSS = ['/inbox', 'lost'] as const

export const isInboxLost = (db: Database): boolean => readCursor(db, ...LOSS) !== undefined

export const setInboxLost = (db: Database, isLost: boolean): void =>
  writeCursors(db, LOSS[0], { [LOSS[1]]: isLost ? '' : null })

/** Writes nothing if nothing has changed. */
export function setProblem(db: Database, id: string, problem: string | null): void {
  sql(
    db,
    `UPDATE listeners SET problem = @problem, alerted = alerted AND @problem IS NOT NULL
     WHERE id = @id AND problem IS NOT @problem`,
  ).run({ id, problem })
}

export function setAlerted(db: Database, id: string): void {
  sql(db, 'UPDATE listeners SET alerted = 1 WHERE id = ?').run(id)
}

export function setAddress(db: Database, id: string, address: string | null): void {
  sql(db, 'UPDATE listeners SET address = @address WHERE id = @id AND address IS NOT @address').run(
    { id, address },
  )
}
