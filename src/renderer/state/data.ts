import { defineStore } from 'pinia'
import { computed, ref, shallowReactive, shallowRef, type ComputedRef } from 'vue'
import { DEFAULT_SETTINGS, type Session, type Settings, type Tables } from '@core/schema'
import { queries } from '@core/store/queries'
import { list } from '@core/store/transact'
import { SMALL_TABLES, type DocumentRows, type SmallTable } from './document'
import { onReload, onChanges } from './feed'
import { useLiveScan } from './live-query'
import { useServices } from './services'

const SESSIONS_PAGE = 100

type Mirror = { [T in SmallTable]: Map<string, Tables[T]> }

/** All rows of the small tables, and the newest of the large ones. Change them through `core`. */
export const useData = defineStore('data', () => {
  const { store } = useServices()
  // Rows are replaced, never edited, so only the maps are reactive and a row stays cloneable.
  const mirror = Object.fromEntries(
    SMALL_TABLES.map((table) => [table, shallowReactive(new Map())]),
  ) as Mirror

  function fill<T extends SmallTable>(table: T, rows: Tables[T][]): void {
    mirror[table].clear()
    for (const row of rows) mirror[table].set(row.id, row)
  }

  function follow<T extends SmallTable>(table: T): void {
    onReload(async () => fill(table, await list(store, queries.all(table))))
    onChanges(table, (changes) => {
      for (const { id, value } of changes) {
        if (value) mirror[table].set(id, value)
        else mirror[table].delete(id)
      }
    })
  }
  SMALL_TABLES.forEach(follow)

  const sorted = <V>(rows: Map<string, V>, order: (a: V, b: V) => number): ComputedRef<V[]> =>
    computed(() => [...rows.values()].sort(order))
  const byName = (a: { name: string }, b: { name: string }): number => a.name.localeCompare(b.name)

  // Chats have a page of their own, so that a frequent task cannot crowd them out.
  const chatLimit = ref(SESSIONS_PAGE)
  const newest = { reverse: true }
  const chats = useLiveScan(() => queries.chatSessions({ ...newest, limit: chatLimit.value }))
  const recent = useLiveScan(() => queries.sessions({ ...newest, limit: SESSIONS_PAGE }))
  const pinned = useLiveScan(() => queries.pinnedSessions(newest))
  const paintedSessions = shallowRef<Session[]>([])
  const sessions = computed(() => {
    const isFirstRead = recent.loading.value || pinned.loading.value
    const all = isFirstRead
      ? paintedSessions.value
      : [pinned, chats, recent].flatMap((s) => s.value)
    const distinct = new Map(all.map((session) => [session.id, session]))
    return [...distinct.values()].sort((a, b) => b.updatedAt - a.updatedAt)
  })

  const open = useLiveScan(() => queries.openRuns())

  return {
    settings: computed((): Settings => ({ ...DEFAULT_SETTINGS, ...mirror.settings.get('app') })),
    providers: sorted(mirror.providers, (a, b) => (a.id < b.id ? -1 : 1)),
    tasks: sorted(mirror.tasks, (a, b) => a.createdAt - b.createdAt),
    taskById: mirror.tasks,
    progress: mirror.progress,
    harnesses: sorted(mirror.harnesses, byName),
    memory: sorted(mirror.memory, (a, b) => b.createdAt - a.createdAt),
    sessions,
    hasMoreSessions: computed(() => chats.value.length >= chatLimit.value),
    loadMoreSessions: (): void => void (chatLimit.value += SESSIONS_PAGE),
    openRuns: computed(() => open.value.toSorted((a, b) => a.createdAt - b.createdAt)),

    paint(rows: DocumentRows): void {
      for (const table of SMALL_TABLES) fill(table, rows[table])
      paintedSessions.value = rows.sessions
    },
    documentRows: (): DocumentRows =>
      Object.fromEntries([
        ...SMALL_TABLES.map((table) => [table, [...mirror[table].values()]]),
        ['sessions', sessions.value],
      ]) as DocumentRows,
  }
})
