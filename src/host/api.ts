import type { HostFetch } from '@core/api/client'
import type { Store } from '@core/store/port'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext, HostOptions } from './base/context'
import { createSecrets } from './base/secrets'
import type { Router } from './base/serve'
import type { ArchiveFile } from './profile/archive-file'
import type { BackupContext } from './profile/backups'

/** The router and what is behind it, in this process. */
export interface Api {
  context: HostContext & BackupContext
  /** For runners and commands in this process. */
  fetch: HostFetch
  /** For requests from outside this process. Only a `zod` command's are not `fromPage`. */
  handle(request: Request, fromPage?: boolean): Promise<Response>
  close(): Promise<void>
}

export function createApi(
  options: HostOptions & { store: Store },
  file: ArchiveFile,
  forApp: boolean,
): Api {
  const cleanups: (() => Promise<void> | void)[] = []
  const closing = new AbortController()
  const context: Api['context'] = {
    ...options,
    closing: closing.signal,
    db: file.db,
    secrets: createSecrets(options),
    onClose: (cleanup) => void cleanups.push(cleanup),
  }

  // Loaded on first use: an idle daemon and most commands never need it.
  let router: Promise<Router> | undefined
  async function handle(request: Request, fromPage = true): Promise<Response> {
    router ??= import('./router').then(({ createRouter }) => createRouter(context, file, forApp))
    return (await router).fetch(request, { fromPage })
  }

  return {
    context,
    handle,
    fetch: async (path, init) => handle(new Request(`http://zod${path}`, init), false),
    async close() {
      closing.abort(new InputError('Zod is closing.'))
      const results = await Promise.allSettled(cleanups.splice(0).map(async (cleanup) => cleanup()))
      for (const result of results) {
        if (result.status === 'rejected') options.log.warn(messageOf(result.reason))
      }
    },
  }
}
