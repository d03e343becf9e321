import type { Batch, Committed } from '@core/store/port'
import { listenLive } from '../background/live'
import { startPageRunner } from '../background/page-runner'
import { serveCommands } from '../background/serve-commands'
import { isDesktop, openServices } from '../background/services'
import { useData } from './data'
import { readDocument } from './document'
import { createFeed, onChanges } from './feed'
import { addLiveText } from './live-text'
import { keepMirrored } from './mirror'
import { useRunners } from './runners'
import { seedFromDocument } from './seed'
import { provideServices } from './services'

/** Joins the page's stores to `zod-bg` and starts its runner. Resolves when it can be painted. */
export async function connectPage(): Promise<void> {
  const base = openServices()
  const { store, archive } = base
  const saved = readDocument()
  const readStoreId = (): Promise<string> => store.db.read((_tx, head) => head.id)

  const savedPlace = readStoreId().then((id) => (id === saved?.storeId ? saved.place : null))
  const feed = createFeed(store, savedPlace)

  // Set only after the seeding: until then, the old document may be the last copy of the tasks.
  let storeId: string | undefined
  const ready = archive.settled.then(async () => {
    if (saved && archive.isOwner() && (await savedPlace) === null) {
      await seedFromDocument(base, saved.rows)
      await feed.pull()
    }
    storeId = await readStoreId()
  })

  async function commit(batch: Batch): Promise<Committed | false> {
    await ready
    const committed = await store.commit(batch)
    if (committed) await feed.pull()
    return committed
  }

  const { sync, ...runner } = startPageRunner(base)
  const { get, scan } = store
  provideServices({ ...base, ...runner, store: { get, scan, commit }, desktop: window.zod })
  const data = useData()
  const runners = useRunners()
  listenLive(addLiveText)
  keepMirrored(() => {
    const place = feed.place()
    if (!storeId || place === null || !archive.isOwner()) return undefined
    return { storeId, place, rows: data.documentRows() }
  })

  store.onChange(feed.pull)
  window.addEventListener('focus', feed.pull)
  // The worker must hear of new work at once, in case the tab is killed a moment later.
  onChanges('tasks', sync)
  onChanges('timers', sync)
  if (!isDesktop) void serveCommands(base, (reachable) => (runners.hostReachable = reachable))

  if (saved) data.paint(saved.rows)
  const imported = feed.pull()
  if (!saved) await imported
}
