import { Hono } from 'hono'
import { HTTPException } from 'hono/http-exception'
import { z } from 'zod'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from './base/context'
import { describeIssues } from './base/issues'
import { isDamaged, type ArchiveFile } from './profile/archive-file'
import { archiveRoutes } from './profile/archive-routes'
import { backupRoutes } from './profile/backup-routes'
import { providerRoutes } from './providers/routes'
import { searchRoutes } from './search/routes'
import { toolRoutes } from './tools/routes'

const refuse = (status: number, message: string): Response =>
  Response.json({ error: { message } }, { status })

/** Only an app's host serves the archive routes, and only it has a copy to mend the file from. */
export function createRouter(context: HostContext, file: ArchiveFile, forApp: boolean): Hono {
  // Loaded on first use, so that it costs nothing where no such model is wanted.
  let onDevice: Promise<Hono> | undefined
  const router = new Hono()
    .route('/api', providerRoutes(context))
    .route('/api', toolRoutes(context))
    .route('/api/search', searchRoutes(file.whole))
    .route('/api/backups', backupRoutes(context.home, file))
    .all('/api/on-device/*', async (c) => {
      onDevice ??= import('./on-device/routes').then((module) => module.onDeviceRoutes(context))
      return (await onDevice).fetch(c.req.raw)
    })
  if (forApp) router.route('/api/archive', archiveRoutes(context.home, file))

  return router
    .notFound((c) => refuse(404, `The host has no route for ${c.req.method} ${c.req.path}.`))
    .onError((error, c) => {
      if (forApp && isDamaged(error)) {
        file.setAside()
        return refuse(503, 'The archive was damaged and is being filled again. Try once more.')
      }
      if (error instanceof InputError) return refuse(400, error.message)
      if (error instanceof z.ZodError) return refuse(400, describeIssues(error))
      if (error instanceof SyntaxError) return refuse(400, `Not valid JSON: ${error.message}`)
      if (error instanceof HTTPException) return refuse(error.status, error.message)
      context.log.error(`${c.req.method} ${c.req.path} failed: ${error.stack ?? error.message}`)
      return refuse(500, messageOf(error))
    })
}
