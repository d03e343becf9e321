import { useThrottleFn } from '@vueuse/core'
import { startPageRunner } from '../background/page-runner'
import { serveCommands } from '../background/serve-commands'
import { isDesktop, openWorld } from '../background/world'
import { useData } from './data'
import { readDocument, writeDocument } from './document'
import { createFeed } from './feed'
import { collectLiveText } from './live-text'
import { useRunners } from './runners'
import { seedFromDocument } from './seed'
import { provideWorld } from './world'
import type { Batch } from '@core/store/port'

const AFTER_SAVE_MS = 250
/** What runners change matters less to the document, and can change many times a second. */
const AFTER_RUNS_MS = 10_000

/** Joins the page's stores to `zod-bg` and starts its runner. Resolves when it can be painted. */
export async function connectPage(): Promise<void> {
  const base = openWorld()
  const { store, archive } = base
  const saved = readDocument()
  const currentStoreId = (): Promise<string> => store.db.read((_tx, head) => head.id)

  const place = currentStoreId().then((id) => (id === saved?.storeId ? saved.place : null))
  const feed = createFeed(store, place)
  const ready = archive.settled.then(async () => {
    if (saved && archive.isOwner() && (await place) === null)
      await seedFromDocument(base, saved.rows)
  })

  let storeId: string | undefined
  let writtenPlace: number | null = null
  function mirror(): void {
    const place = feed.place()
    if (!storeId || place === null || place === writtenPlace || !archive.isOwner()) return
    writeDocument({ storeId, place, rows: data.documentRows() })
    writtenPlace = place
  }
  const mirrorSoon = useThrottleFn(mirror, AFTER_SAVE_MS, true, false)
  const mirrorLater = useThrottleFn(mirror, AFTER_RUNS_MS, true, false)

  async function commit(batch: Batch): Promise<boolean> {
    await ready
    if (!(await store.commit(batch))) return false
    void runner.sync()
    await feed.pull()
    void mirrorSoon()
    return true
  }

  const runner = startPageRunner(base)
  const { get, scan } = store
  provideWorld({ ...base, ...runner, store: { get, scan, commit }, desktop: window.zod })
  const data = useData()
  const runners = useRunners()
  collectLiveText()

  const refresh = (): Promise<void> => feed.pull().then(() => void mirrorLater())
  store.onChange(refresh)
  window.addEventListener('focus', refresh)
  window.addEventListener('pagehide', mirror)
  if (!isDesktop) void serveCommands(base, (reachable) => (runners.hostReachable = reachable))
  // The old document is the last copy of an emptied store, so it stays until the seeding is done.
  void ready.then(async () => {
    storeId = await currentStoreId()
    await feed.pull()
    void mirrorSoon()
  })

  if (saved) data.paint(saved.rows)
  const imported = feed.pull()
  if (!saved) await imported
}
