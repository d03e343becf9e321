import { callHost, type HostFetch } from '@core/api/client'
import type { ArchiveStatus } from '@core/api/types'
import type { Table } from '@core/schema'
import { pagesOf } from '@core/store/archive'
import type { Row, Scan, Store } from '@core/store/port'
import type { LocalStore } from './local-store'
import { putHead, type Head } from './local-store-db'
import { prepareRows, putRows } from './local-store-rows'

/** A `zod-bg` and the way to its archive. */
export interface Link {
  store: LocalStore
  hostFetch: HostFetch
}

export function readHead({ store }: Link): Promise<Head & { empty: boolean }> {
  return store.db.read(async (tx, head) => ({
    ...head,
    empty: !(await tx.objectStore('rows').openKeyCursor()),
  }))
}

export async function changeHead({ store }: Link, change: Partial<Head>): Promise<void> {
  await store.db.write((tx, head) => putHead(tx, { ...head, ...change }))
  store.nudge()
}

/** Writing goes on meanwhile: whatever changes is in the outbox, and is shipped afterwards. */
export async function refill(link: Link, { rev }: ArchiveStatus): Promise<void> {
  const { id: storeId, last } = await readHead(link)
  if (!(await callHost(link.hostFetch, 'POST /api/archive/refill/begin', { storeId, rev }))) return
  for await (const changes of pagesOf(link.store)) {
    await callHost(link.hostFetch, 'POST /api/archive/refill/rows', { storeId, changes })
  }
  await callHost(link.hostFetch, 'POST /api/archive/refill/finish', { storeId, shipped: last })
}

/**
 * Loads the archive in place of what is here. A kill at any point loses nothing: the rows here are
 * exported before they are cleared, and the archive keeps its owner until the last step.
 */
export async function takeOver(link: Link, status: ArchiveStatus): Promise<void> {
  if ((await readHead(link)).state === 'open') await changeHead(link, { state: 'closed' })
  const { id: storeId, state, empty, last } = await readHead(link)
  // A restore has already kept what was shipped, and half a load is only part of the archive.
  const kept = status.owner === storeId && status.state === 'restored' && status.shipped === last
  if (!empty && !kept && state !== 'loading') {
    await exportRows(link)
    await changeHead(link, { replaced: true })
  }

  // A command may write to the archive while it is being read. Then it is read again.
  for (;;) {
    if (status.owner !== storeId) await callHost(link.hostFetch, 'POST /api/archive/claim')
    const { rev, empty: nothing } = await callHost(link.hostFetch, 'POST /api/archive/status', {
      storeId,
    })
    const shipped = await load(link, rev)
    if (await callHost(link.hostFetch, 'POST /api/archive/own', { storeId, rev, shipped })) {
      return changeHead(link, { state: 'open', untold: !nothing })
    }
  }
}

async function exportRows(link: Link): Promise<void> {
  const at = Date.now()
  let exported = false
  for await (const changes of pagesOf(link.store)) {
    await callHost(link.hostFetch, 'POST /api/archive/replaced/rows', { at, changes })
    exported = true
  }
  if (exported) await callHost(link.hostFetch, 'POST /api/archive/replaced/finish', { at })
}

/** Returns the outbox number that the loaded rows stand at. */
async function load({ store, hostFetch }: Link, archiveRev: number): Promise<number> {
  const rev = await store.db.write(async (tx, head) => {
    // Above every revision of either store, so that nothing read earlier can still be committed.
    const next = Math.max(head.rev, archiveRev) + 1
    await Promise.all(
      (['rows', 'texts', 'refs', 'outbox'] as const).map((name) => tx.objectStore(name).clear()),
    )
    await putHead(tx, { ...head, state: 'loading', rev: next, last: next, prunedTo: next })
    return next
  })
  store.nudge()
  const archive: Pick<Store, 'scan'> = {
    scan: <T extends Table>(scan: Scan<T>) =>
      callHost(hostFetch, 'POST /api/archive/rows', scan) as Promise<Row<T>[]>,
  }
  for await (const page of pagesOf(archive)) {
    const rows = await prepareRows(page)
    await store.db.write((tx) => putRows(tx, rows, rev))
  }

  // A page that read the tables halfway through loses its place, and so reads them again.
  const end = rev + 1
  await store.db.write((tx, head) => putHead(tx, { ...head, rev: end, last: end, prunedTo: end }))
  return end
}
