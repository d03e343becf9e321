import type { Database } from 'better-sqlite3'
import { InputError, messageOf } from '@core/util/errors'
import type { Batch, Store } from '@core/store/port'
import { createApi, type Api } from './api'
import type { HostOptions } from './base/context'
import {
  createArchiveFile,
  createArchiveStore,
  damagedArchive,
  isDamaged,
  type ArchiveFile,
} from './profile/archive-file'
import { lockProfile, type Holder } from './profile/lock'
import { noteOwner, readOwnership, setOwnership } from './profile/owner'

type CommitListener = (writes: Batch['writes'], rev: number) => void

export interface Host extends Api {
  /**
   * The store that owns the profile: the attached one, or else SQLite, which is read-only if an app
   * owns it.
   */
  store: Store
  /**
   * Makes the app's `zod-bg` the store, also for `zod` commands. Returns a function that detaches
   * it.
   */
  attach(appStore: Store): () => void
  /** Hears of each commit that this process makes, before the commit resolves. */
  onCommit(listener: CommitListener): void
  /** Checks the archive and makes the day's backup. It costs little when neither is due. */
  housekeep(now?: number): Promise<void>
  /**
   * Resolves, with a message for the user, if a daemon's archive is deleted, damaged or replaced.
   * From then on the store refuses every call, until a backup is restored.
   */
  lost: Promise<Error>
}

/**
 * Locks the profile until `close`. Throws a message for the user if something else has the lock.
 */
export async function openHost(
  options: HostOptions & { holder: Holder; takeOver?: boolean },
): Promise<Host> {
  const { home, holder } = options
  const release = lockProfile(home, holder)
  let reportLoss: (error: Error) => void
  const lost = new Promise<Error>((resolve) => (reportLoss = resolve))
  let rescuing: Promise<void> | undefined
  const file = createArchiveFile({
    ...options,
    forApp: holder === 'app',
    onLost(harm, unlinked) {
      rescuing = rescueArchive(unlinked).then(() => reportLoss(damagedArchive(home, harm)))
    },
  })
  const archive = createArchiveStore(file, holder === 'app' ? file.whole : file.db)
  const attached = new Set<{ store: Store }>()
  const truth = (): Store => [...attached].at(-1)?.store ?? archive
  const commitListeners: CommitListener[] = []
  const store: Store = {
    get: (table, id) => truth().get(table, id),
    scan: (scan) => truth().scan(scan),
    async commit(batch) {
      const committed = await truth().commit(batch)
      if (committed && batch.writes.length > 0)
        for (const listener of commitListeners) listener(batch.writes, committed.rev)
      return committed
    },
  }
  const api = createApi({ ...options, store }, file, holder === 'app')

  async function rescueArchive(unlinked: Database | undefined): Promise<void> {
    if (!unlinked) return
    try {
      const { name } = await (await import('./profile/backups')).rescue(api.context, unlinked)
      options.log.warn(`The archive is gone. All that it held is saved as the backup ${name}.`)
    } catch (error) {
      options.log.error(`The archive is gone, and could not be saved: ${messageOf(error)}`)
    }
  }

  let housekeeping: Promise<(now: number) => Promise<void>> | undefined
  async function housekeep(now = Date.now()): Promise<void> {
    housekeeping ??= import('./profile/housekeeping').then(({ createHousekeeping }) =>
      createHousekeeping(api.context, file),
    )
    try {
      await (
        await housekeeping
      )(now)
    } catch (error) {
      // Closing ends a backup that is under way. The next start makes it.
      if (!api.context.closing.aborted) recoverDatabase(file.explain(error))
    }
  }

  /** An app has a copy of its own, so it can give up a damaged file. */
  function recoverDatabase(error: unknown): void {
    if (holder !== 'app' || !isDamaged(error)) throw error
    file.setAside()
  }

  async function close(): Promise<void> {
    await rescuing
    await api.close()
    file.close()
    release()
  }

  try {
    try {
      file.db()
    } catch (error) {
      recoverDatabase(error)
    }
    if (holder === 'daemon') takeFromApp(options, file)
    else {
      noteOwner(home, readOwnership(file.db()).owner)
      const { serveSocket } = await import('./profile/socket-server')
      const hasRunner = (): boolean => attached.size > 0
      const handle = (request: Request): Promise<Response> => api.handle(request, false)
      api.context.onClose(await serveSocket(home, { store, handle, hasRunner }))
    }
  } catch (error) {
    await close()
    throw error
  }

  return {
    ...api,
    store,
    close,
    attach(appStore) {
      const entry = { store: appStore }
      attached.add(entry)
      return () => void attached.delete(entry)
    },
    onCommit: (listener) => void commitListeners.push(listener),
    housekeep,
    lost,
  }
}

/** The app's `zod-bg` stays as it is, and is exported if the app ever takes the profile back. */
function takeFromApp(options: HostOptions & { takeOver?: boolean }, file: ArchiveFile): void {
  const { owner, state } = readOwnership(file.db())
  if (owner === null) return
  if (!options.takeOver) {
    throw new InputError(
      'This profile belongs to the Zod app. To run its tasks here instead, use `zod daemon --take-over`.',
    )
  }
  if (state === 'lost') {
    throw new InputError(
      "This profile's archive was lost. Start Zod once to fill it again, or use `zod backup restore`.",
    )
  }
  noteOwner(options.home, null)
  setOwnership(file.db(), { owner: null, state: 'current', shipped: 0 })
}
