import type { HostFetch } from '@core/ports/host'
import type { Store } from '@core/store/port'
import type { Api } from '../api'
import type { HostOptions } from '../context'
import { createSqliteStore } from '../sqlite'
import { createArchiveFile, damagedArchive, isDamaged } from './archive-file'
import { addressPath, readLine } from './home'
import { currentHolder } from './lock'
import { notedOwner } from './owner'

export interface Connection {
  /** Under `archive` an app owns the profile and is closed: a commit says how to start it. */
  via: 'sqlite' | 'app' | 'archive'
  store: Store
  hostFetch: HostFetch
  /** Whether anything is running that would fire a task. */
  hasRunner(): Promise<boolean>
  close(): Promise<void>
}

/** How a `zod` command reaches a profile. It holds no lock, and loads only what gets used. */
export async function connect(options: HostOptions): Promise<Connection> {
  const address = readLine(addressPath(options.home))
  const app = address && (await (await import('./socket-client')).connectToApp(address))
  if (app) return app

  // The file opens on first use, so that a backup can be restored over one that does not open.
  const file = createArchiveFile(options)
  const archive = createSqliteStore(file.whole)
  const explain = (error: unknown): never => {
    throw isDamaged(error) ? damagedArchive(options.home) : error
  }
  let api: Promise<Api> | undefined
  return {
    via: notedOwner(options.home) ? 'archive' : 'sqlite',
    store: {
      get: (table, id) => archive.get(table, id).catch(explain),
      scan: (scan) => archive.scan(scan).catch(explain),
      commit: (batch) => archive.commit(batch).catch(explain),
    },
    async hostFetch(path, init) {
      api ??= import('../api').then(({ createApi }) =>
        createApi({ ...options, store: archive }, file, false),
      )
      return (await api).fetch(path, init)
    },
    hasRunner: async () => currentHolder(options.home) === 'daemon',
    async close() {
      await (await api)?.close()
      file.close()
    },
  }
}
