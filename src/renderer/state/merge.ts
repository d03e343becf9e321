import type { Table, Tables } from '@core/schema'
import { keyRange, type Scan } from '@core/store/port'
import { indexKeys } from '@core/store/tables'
import type { Changed } from './feed'

type Merge<T extends Table> = (
  rows: Tables[T][],
  changes: Changed<T>[],
) => { rows: Tables[T][]; mayLackRows: boolean }

/** Works out what the scan would give after some changes, as far as the rows at hand can tell. */
export function mergerOf<T extends Table>(scan: Scan<T>): Merge<T> {
  const { lower, upper } = keyRange(scan)
  const keys = new WeakMap<Tables[T], string>()
  /** Empty for a row that the scan does not cover. */
  function keyOf(value: Tables[T]): string {
    const key =
      keys.get(value) ?? indexKeys(scan.table, value).find((k) => k >= lower && k <= upper) ?? ''
    keys.set(value, key)
    return key
  }
  const order = (a: Tables[T], b: Tables[T]): number =>
    (Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b))) * (scan.reverse ? -1 : 1)

  return (rows, changes) => {
    const latest = new Map(changes.map(({ id, value }) => [id, value]))
    const kept = rows.filter((row) => !latest.has(row.id))
    const entering = [...latest.values()].flatMap((value) => (value && keyOf(value) ? [value] : []))
    if (kept.length === rows.length && entering.length === 0) return { rows, mayLackRows: false }

    const merged = [...kept, ...entering].sort(order).slice(0, scan.limit)
    // A full page that got shorter, or now ends further on, may have unread rows before its end.
    const end = rows.length === scan.limit && rows.at(-1)
    const newEnd = merged[rows.length - 1]
    return { rows: merged, mayLackRows: !!end && (!newEnd || order(newEnd, end) > 0) }
  }
}
