import { keyRange, type Scan } from '@core/store/port'
import { indexKeys, type Table, type Tables } from '@core/store/tables'
import { list } from '@core/store/transact'
import { computed, onScopeDispose, ref, shallowRef, toValue, watch } from 'vue'
import type { MaybeRefOrGetter, Ref } from 'vue'
import { onAfresh, onChanges, type Changed } from './feed'
import { useWorld } from './world'

export type Live<V> = Readonly<Ref<V>> & { loading: Readonly<Ref<boolean>> }

type Merge<T extends Table> = (
  rows: Tables[T][],
  changes: Changed<T>[],
) => { rows: Tables[T][]; mayLackRows: boolean }

/** Works out what the scan would give after some changes, as far as the rows at hand can tell. */
function mergerOf<T extends Table>(scan: Scan<T>): Merge<T> {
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

/**
 * A scan's rows, kept up to date. Changes are merged in without reading again, in the same frame
 * as `useData` gets them, and a row that did not change stays the same object.
 */
export function useLiveScan<T extends Table>(
  source: () => Scan<T> | null | undefined,
): Live<Tables[T][]> {
  const { store } = useWorld()
  const rows = shallowRef<Tables[T][]>([])
  const loading = ref(false)
  let following: (() => void) | undefined

  async function load(): Promise<void> {
    following?.()
    following = undefined
    const scan = source()
    if (!scan) return
    const merge = mergerOf(scan)

    // What changes during the read may or may not be in it, so it is applied on top.
    let early: Changed<T>[] | null = []
    const apply = (base: Tables[T][], changes: Changed<T>[]): void => {
      const merged = merge(base, changes)
      rows.value = merged.rows
      if (merged.mayLackRows) void load()
    }
    const mine = (following = onChanges(scan.table, (changes) =>
      early ? early.push(...changes) : apply(rows.value, changes),
    ))
    const found = await list(store, scan)
    if (following !== mine) return
    const missed = early
    early = null
    loading.value = false
    apply(found, missed)
  }

  const subjectOf = (scan: Scan<T> | null | undefined): string | undefined =>
    scan ? JSON.stringify([scan.table, scan.index, scan.prefix]) : undefined
  let subject: string | undefined
  watch(
    () => JSON.stringify(source() ?? null),
    () => {
      // Other bounds on the same rows keep what is shown until the rest arrives.
      const next = subjectOf(source())
      if (next !== subject) rows.value = []
      subject = next
      loading.value = next !== undefined
      void load()
    },
    { immediate: true },
  )
  const stopAfresh = onAfresh(load)
  onScopeDispose(() => {
    stopAfresh()
    following?.()
    following = undefined
  })
  return Object.assign(rows, { loading })
}

/** One row, kept up to date. Undefined while it loads, and when there is none. */
export function useLiveRow<T extends Table>(
  table: T,
  id: MaybeRefOrGetter<string | null | undefined>,
): Live<Tables[T] | undefined> {
  const rows = useLiveScan<T>(() => {
    const key = toValue(id)
    return key ? { table, index: 'id', prefix: [key] } : null
  })
  return Object.assign(
    computed(() => rows.value[0]),
    { loading: rows.loading },
  )
}
