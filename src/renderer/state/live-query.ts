import { computed, onScopeDispose, ref, shallowRef, toValue, watch } from 'vue'
import type { MaybeRefOrGetter, Ref } from 'vue'
import type { Table, Tables } from '@core/schema'
import type { Scan } from '@core/store/port'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { onReload, onChanges, type Changed } from './feed'
import { mergerOf } from './merge'
import { useServices } from './services'

export type Live<V> = Readonly<Ref<V>> & { loading: Readonly<Ref<boolean>> }

/**
 * A scan's rows, kept up to date. Changes are merged in without reading again, in the same frame
 * as `useData` gets them, and a row that did not change stays the same object.
 */
export function useLiveScan<T extends Table>(
  source: () => Scan<T> | null | undefined,
): Live<Tables[T][]> {
  const { store } = useServices()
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
  const stopReload = onReload(load)
  onScopeDispose(() => {
    stopReload()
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
    return key ? queries.row(table, key) : null
  })
  return Object.assign(
    computed(() => rows.value[0]),
    { loading: rows.loading },
  )
}
