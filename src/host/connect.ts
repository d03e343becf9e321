import type { Connection } from './profile/socket-client'
import type { Api } from './api'
import type { HostOptions } from './base/context'
import { addressPath, readLine } from './base/paths'
import { createArchiveFile, createArchiveStore } from './profile/archive-file'
import { currentHolder } from './profile/lock'
import { notedOwner } from './profile/owner'

/** How a `zod` command reaches a profile. It holds no lock, and loads only what gets used. */
export async function connect(options: HostOptions): Promise<Connection> {
  const address = readLine(addressPath(options.home))
  const app = address && (await (await import('./profile/socket-client')).connectToApp(address))
  if (app) return app

  // The file opens on first use, so that a backup can be restored over one that does not open.
  const file = createArchiveFile(options)
  const store = createArchiveStore(file, file.whole)
  let api: Promise<Api> | undefined
  return {
    via: notedOwner(options.home) ? 'archive' : 'sqlite',
    store,
    async hostFetch(path, init) {
      api ??= import('./api').then(({ createApi }) => createApi({ ...options, store }, file, false))
      return (await api).fetch(path, init)
    },
    hasRunner: async () => currentHolder(options.home) === 'daemon',
    async close() {
      await (await api)?.close()
      file.close()
    },
  }
}
