import { Hono } from 'hono'
import { HTTPException } from 'hono/http-exception'
import { z } from 'zod'
import { Failure } from '@core/llm/failure'
import { PROVIDER_FAILED } from '@core/llm/proxy'
import { InputError, messageOf } from '@core/util/errors'
import type { HostContext } from './base/context'
import { describeIssues } from './base/issues'
import type { Router } from './base/serve'
import { serveBaseline } from './events/files/baseline'
import { createOutputTracker } from './events/files/own-output'
import { serveMail } from './mail/routes'
import { serveEvents } from './events/routes'
import { serveChannels } from './channels/routes'
import { createRegistry } from './mcp/registry'
import { serveMcp } from './mcp/routes'
import { createServers } from './mcp/servers'
import { createMcpTools } from './mcp/tools'
import { serveMove } from './move/routes'
import { serveOnDevice } from './on-device/routes'
import { isDamaged, type ArchiveFile } from './profile/archive-file'
import { serveArchive } from './profile/archive-routes'
import { serveBackups } from './profile/backup-routes'
import type { BackupContext } from './profile/backups'
import { createHandover } from './profile/handover'
import { serveProviders } from './providers/routes'
import { serveSearch } from './search/routes'
import { createDocumentReader } from './readers/read'
import { serveTools } from './tools/routes'
import { serveWatches } from './watch/routes'
import { serveWebhooks } from './webhooks/routes'

const refuse = (status: number, message: string): Response =>
  Response.json({ error: { message } }, { status })

/** Only an app's host serves the archive routes, and only it has a copy to rebuild the file from. */
export function createRouter(
  context: HostContext & BackupContext,
  file: ArchiveFile,
  forApp: boolean,
): Router {
  const router: Router = new Hono()
  const registry = createRegistry(context)
  const servers = createServers(context, registry)
  serveProviders(router, context)
  serveOnDevice(router, context)
  const documents = createDocumentReader(context)
  const tools = serveTools(router, context, {
    documents,
    mcp: createMcpTools(registry, servers, documents),
    outputs: createOutputTracker(context),
    mail: serveMail(router, context, documents),
  })
  serveWatches(router, context, { ...tools, documents })
  serveBaseline(router, context)
  serveMcp(router, context, registry, servers)
  serveWebhooks(router, context)
  serveChannels(router, context)
  serveMove(router, context)
  serveEvents(router, context)
  serveSearch(router, file.whole)
  const handover = createHandover()
  serveBackups(router, context, file, handover)
  if (forApp) serveArchive(router, context, file, handover)

  return router
    .notFound((c) => refuse(404, `The host has no route for ${c.req.method} ${c.req.path}.`))
    .onError((error, c) => {
      if (forApp && isDamaged(error)) {
        file.setAside()
        return refuse(503, 'The archive was damaged and is being filled again. Try once more.')
      }
      const explained = file.explain(error)
      if (explained instanceof InputError) return refuse(400, explained.message)
      if (error instanceof Failure)
        return Response.json({ error: error.facts }, { status: PROVIDER_FAILED })
      if (error instanceof z.ZodError) return refuse(400, describeIssues(error))
      if (error instanceof SyntaxError) return refuse(400, `Not valid JSON: ${error.message}`)
      if (error instanceof HTTPException) return refuse(error.status, error.message)
      context.log.error(`${c.req.method} ${c.req.path} failed: ${error.stack ?? error.message}`)
      return refuse(500, messageOf(error))
    })
}
